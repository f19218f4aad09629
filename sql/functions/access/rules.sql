-- The rules of reading, as expressions that the planner inlines.

-- The role that an actor has over a namespace's items: its highest membership, else guest where
-- the visibility admits it, else NULL.
CREATE FUNCTION wi._effective_role(
    audience wi.visibility, member_role wi.role, visibility wi.visibility, members_only boolean
) RETURNS wi.role
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE
        WHEN audience = 'private' THEN 'owner'
        ELSE coalesce(member_role,
            CASE WHEN visibility >= audience AND NOT members_only THEN 'guest'::wi.role END)
    END
$$;

CREATE FUNCTION wi._involved(actor bigint, author_id bigint, assignee_ids bigint[]) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT coalesce(actor = author_id OR actor = ANY (assignee_ids), false)
$$;

CREATE FUNCTION wi._may_read(role wi.role, confidential boolean, involved boolean) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT role IS NOT NULL AND (NOT confidential OR role >= 'reporter' OR involved)
$$;

-- `needs` is the weakest role that will do. 'guest' means any user who can read.
CREATE FUNCTION wi._require_role(actor bigint, role wi.role, needs wi.role, action text)
RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF actor IS NULL THEN
        PERFORM wi._fail('forbidden', format('an anonymous actor may not %s', action));
    ELSIF role IS NULL OR role < needs THEN
        PERFORM wi._fail('forbidden', format('user %s needs the %s role to %s',
            actor, needs, action));
    END IF;
END
$$;
