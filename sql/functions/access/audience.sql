-- Checks the actor, and returns the narrowest visibility that admits it without a membership.
CREATE FUNCTION wi._audience(actor bigint) RETURNS wi.visibility
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_external boolean;
    v_blocked boolean;
    v_adopting boolean;
BEGIN
    IF actor = wi.system_actor() THEN
        RETURN 'private'::wi.visibility;
    END IF;

    -- One statement, so that an install without an adoption runs none for it.
    SELECT u.external, u.blocked, a.may_lag INTO v_external, v_blocked, v_adopting
    FROM (
        SELECT bool_or(a.phase NOT IN ('cut_over', 'finished')
            OR EXISTS (SELECT FROM wi.adoption_queue q WHERE q.xid IS NULL)) AS may_lag
        FROM wi.adoption a WHERE a.only_row
    ) a
    LEFT JOIN wi.users u ON u.id = actor;
    IF v_adopting THEN
        PERFORM wi._adopt_require_present_access(actor);
    END IF;
    IF actor IS NULL THEN
        RETURN 'public'::wi.visibility;
    ELSIF v_blocked IS NULL THEN
        PERFORM wi._fail('unknown_actor', format('actor %s is not a user', actor),
            'Pass a user id, system_actor(), or NULL for an anonymous reader.');
    ELSIF v_blocked THEN
        PERFORM wi._fail('forbidden', format('user %s is blocked', actor));
    END IF;
    RETURN CASE WHEN v_external THEN 'public'::wi.visibility ELSE 'internal' END;
END
$$;

CREATE FUNCTION wi._require_system(actor bigint, action text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF wi._audience(actor) <> 'private' THEN
        PERFORM wi._fail('forbidden', format('only the system actor may %s', action));
    END IF;
END
$$;
