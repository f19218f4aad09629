-- Checks the actor, and returns the narrowest visibility that admits it without a membership.
CREATE FUNCTION wi._audience(actor bigint) RETURNS wi.visibility
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_external boolean;
    v_blocked boolean;
    v_cut_over boolean;
BEGIN
    IF actor = wi.system_actor() THEN
        RETURN 'private'::wi.visibility;
    END IF;

    -- One statement, so that an install without an adoption runs none for it.
    SELECT u.external, u.blocked, a.cut_over INTO v_external, v_blocked, v_cut_over
    FROM (
        SELECT bool_or(a.phase IN ('cut_over', 'finished')) AS cut_over
        FROM wi.adoption a WHERE a.only_row
    ) a
    LEFT JOIN wi.users u ON u.id = actor;
    IF v_cut_over IS NOT NULL THEN
        IF NOT v_cut_over OR EXISTS (SELECT FROM wi.adoption_queue q WHERE q.xid IS NULL) THEN
            PERFORM wi._adopt_require_present_access(actor);
        END IF;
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
