-- What the widgets that keep rows of their own have in common.

CREATE FUNCTION wi._require_item_widget(access wi._item_access, widget text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM wi._require_widget(wi._type((access.namespace).root_id, (access.item).type), widget);
END
$$;

CREATE FUNCTION wi._read_widget(actor bigint, item_id bigint, widget text) RETURNS wi._item_access
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_access wi._item_access := wi._authorize_item(actor, item_id);
BEGIN
    PERFORM wi._require_item_widget(v_access, widget);
    RETURN v_access;
END
$$;

CREATE FUNCTION wi._write_widget(
    actor bigint, item_id bigint, widget text, needs wi.role, action text
) RETURNS wi._item_access
LANGUAGE plpgsql AS $$
DECLARE
    v_access wi._item_access;
BEGIN
    PERFORM wi._audience(actor);
    PERFORM wi._lock_items(ARRAY[item_id]);
    v_access := wi._authorize_item(actor, item_id, needs, action);
    PERFORM wi._require_item_widget(v_access, widget);
    RETURN v_access;
END
$$;

CREATE FUNCTION wi._sees_internal(access wi._item_access) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT (access).role >= 'reporter' $$;

-- For a row that was asked for by its own id, so that the message names no hidden item.
CREATE FUNCTION wi._row_not_found(kind text, id bigint) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM wi._fail('not_found', format('%s %s not found', kind, coalesce(id::text, 'null')));
END
$$;

-- The user whom a row belongs to, held against deletion: the actor, or whoever the system actor
-- names under `key`. NULL if it names nobody, which `required` refuses.
CREATE FUNCTION wi._acting_user(actor bigint, key text, named bigint, required boolean)
RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    v_user_id bigint := coalesce(named, nullif(actor, wi.system_actor()));
BEGIN
    IF named <> actor THEN
        PERFORM wi._require_system(actor, 'set ' || key);
    END IF;
    IF v_user_id IS NOT NULL THEN
        PERFORM wi._hold_users(ARRAY[v_user_id]);
    ELSIF required THEN
        PERFORM wi._fail('invalid_argument', format('the system actor must give %s', key));
    END IF;
    RETURN v_user_id;
END
$$;

-- When a row was made: now, or when the system actor says.
CREATE FUNCTION wi._given_created_at(actor bigint, fields jsonb) RETURNS timestamptz
LANGUAGE plpgsql AS $$
BEGIN
    IF fields ? 'created_at' AND actor <> wi.system_actor() THEN
        PERFORM wi._require_system(actor, 'set created_at');
    END IF;
    RETURN coalesce(wi._timestamp('created_at', fields -> 'created_at'), clock_timestamp());
END
$$;
