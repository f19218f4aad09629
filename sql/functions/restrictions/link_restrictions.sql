CREATE TYPE wi.link_restriction_row AS (source_type text, target_type text, link_type text);

COMMENT ON TYPE wi.link_restriction_row IS 'Two types that may be linked, and how.';

CREATE FUNCTION wi._link_restrictions(root_id bigint) RETURNS wi.link_restriction_row[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT (r.source_type, r.target_type, r.link_type)::wi.link_restriction_row
        FROM wi.work_item_related_link_restrictions r
        WHERE r.root_namespace_id IS NULL OR r.root_namespace_id = root_id
        GROUP BY r.link_type, r.source_type, r.target_type
        HAVING NOT (array_agg(r.disabled ORDER BY r.root_namespace_id NULLS LAST))[1]
        ORDER BY r.link_type, r.source_type COLLATE "C", r.target_type COLLATE "C");
END
$$;

CREATE FUNCTION wi._put_link_restriction(
    root_id bigint, source_type text, target_type text, link_type jsonb, allowed boolean
) RETURNS void
LANGUAGE plpgsql AS $$
#variable_conflict use_column
DECLARE
    v_source text := wi._type_name(root_id, 'source_type', source_type);
    v_target text := wi._type_name(root_id, 'target_type', target_type);
    v_link text := wi._required('link_type',
        wi._choice('link_type', link_type, '{relates_to, blocks, is_blocked_by}'));
BEGIN
    -- relates_to has no direction, so it is stored both ways.
    INSERT INTO wi.work_item_related_link_restrictions AS r
        (root_namespace_id, source_type, target_type, link_type, disabled, revision)
    SELECT DISTINCT root_id, way.source, way.target, way.stored::wi.link_type, NOT allowed, 1
    FROM (VALUES
        ('relates_to', v_source, v_target, 'relates_to'),
        ('relates_to', v_target, v_source, 'relates_to'),
        ('blocks', v_source, v_target, 'blocks'),
        ('is_blocked_by', v_target, v_source, 'blocks')
    ) way (given, source, target, stored)
    WHERE way.given = v_link
    ON CONFLICT (source_type, target_type, link_type, coalesce(root_namespace_id, 0))
    DO UPDATE SET disabled = excluded.disabled, revision = r.revision + 1;
END
$$;

CREATE FUNCTION wi.set_link_restriction(
    actor bigint, root_id bigint, source_type text, target_type text,
    link_type text DEFAULT 'relates_to'
) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._lock_configuration(actor, root_id, false);
    PERFORM wi._put_link_restriction(root_id, source_type, target_type, to_jsonb(link_type), true);
END
$$;

COMMENT ON FUNCTION wi.set_link_restriction IS
    'Allows a kind of link (relates_to, blocks or is_blocked_by) from one type to another in a '
    'root. relates_to is allowed both ways. Needs maintainer of the root.';

CREATE FUNCTION wi.delete_link_restriction(
    actor bigint, root_id bigint, source_type text, target_type text,
    link_type text DEFAULT 'relates_to'
) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_before jsonb;
BEGIN
    PERFORM wi._lock_configuration(actor, root_id, true);
    v_before := wi._configuration(root_id);
    PERFORM wi._put_link_restriction(root_id, source_type, target_type, to_jsonb(link_type), false);
    PERFORM wi._enforce_configuration(actor, root_id, v_before);
END
$$;

COMMENT ON FUNCTION wi.delete_link_restriction IS
    'Forbids a kind of link, built in or not, between two types in a root. Refused while items '
    'are linked that way. Needs maintainer of the root.';

CREATE FUNCTION wi.list_link_restrictions(actor bigint, namespace_id bigint)
RETURNS SETOF wi.link_restriction_row
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY SELECT * FROM unnest(
        wi._link_restrictions(wi._readable_root_id(actor, namespace_id)));
END
$$;

COMMENT ON FUNCTION wi.list_link_restrictions IS
    'The links that the namespace''s root allows between types. For anyone who can see the '
    'namespace.';
