CREATE FUNCTION wi._usage_member(name text, "position" integer, member jsonb)
RETURNS wi.usage_members
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_spec jsonb := CASE jsonb_typeof(member)
        WHEN 'string' THEN jsonb_build_object('name', member)
        ELSE jsonb_strip_nulls(wi._object('a member', member, '{name, types, except_types}'))
    END;
    v_member text :=
        wi._required('a member''s name', wi._text('a member''s name', v_spec -> 'name'));
    v_key text := CASE WHEN v_spec ? 'types' THEN 'types' ELSE 'except_types' END;
    v_types text[] := wi._names(v_key, v_spec -> v_key, 200);
BEGIN
    IF v_spec ?& '{types, except_types}' THEN
        PERFORM wi._fail('invalid_argument',
            format('the member %s has both types and except_types', wi._quote(v_member)));
    ELSIF v_key = 'types' AND v_types = '{}' THEN
        PERFORM wi._bad_value('types', v_spec -> 'types', 'a list of at least one type');
    END IF;
    RETURN (name, "position", (wi._usage_counter(v_member)).name, v_key <> 'types',
        ARRAY(SELECT DISTINCT wi._fold(t) COLLATE "C" FROM unnest(v_types) t ORDER BY 1)
    )::wi.usage_members;
END
$$;

-- Derives one aggregate's sources from its members' sources. If they changed, its roll-ups are
-- started over, wherever one of its events is busy. Returns whether they changed.
CREATE FUNCTION wi._resolve_usage_aggregate(name text) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    v_old wi.usage_sources[] := ARRAY(
        SELECT s FROM wi.usage_sources s WHERE s.name = _resolve_usage_aggregate.name
        ORDER BY s.event);
    v_new wi.usage_sources[];
BEGIN
    v_new := ARRAY(
        WITH paths AS (
            SELECT s.event, m.all_types AS outer_all, m.exceptions AS outer_exceptions,
                s.all_types AS inner_all, s.exceptions AS inner_exceptions
            FROM wi.usage_members m
            JOIN wi.usage_sources s ON s.name = m.member
            WHERE m.name = _resolve_usage_aggregate.name
        ), events AS (
            SELECT p.event, bool_or(p.outer_all AND p.inner_all) AS all_types
            FROM paths p
            GROUP BY p.event
        )
        -- Only a type that some path names can be treated unlike the rest.
        SELECT (_resolve_usage_aggregate.name, e.event, e.all_types, ARRAY(
            SELECT DISTINCT t.type
            FROM paths named, unnest(named.outer_exceptions || named.inner_exceptions) t (type)
            WHERE named.event = e.event AND e.all_types <> EXISTS (
                SELECT FROM paths p
                WHERE p.event = e.event
                    AND wi._counts_type(p.outer_all, p.outer_exceptions, t.type)
                    AND wi._counts_type(p.inner_all, p.inner_exceptions, t.type))
            ORDER BY t.type))::wi.usage_sources
        FROM events e
        ORDER BY e.event);
    IF v_new = v_old THEN
        RETURN false;
    END IF;

    DELETE FROM wi.usage_sources s WHERE s.name = _resolve_usage_aggregate.name;
    INSERT INTO wi.usage_sources SELECT * FROM unnest(v_new);
    UPDATE wi.usage_rollups r SET stale_days = NULL WHERE r.name = _resolve_usage_aggregate.name;
    INSERT INTO wi.usage_rollups (root_id, name)
    SELECT DISTINCT r.root_id, s.name
    FROM unnest(v_new) s
    JOIN wi.usage_rollups r ON r.name = s.event
    ON CONFLICT DO NOTHING;
    RETURN true;
END
$$;

CREATE FUNCTION wi.define_usage_aggregate(
    actor bigint, name text, members jsonb, description text DEFAULT NULL
) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_name text COLLATE "C" := wi._define_usage_counter(actor, name, 'aggregate', description);
    v_member jsonb;
    v_members wi.usage_members[] := '{}'::wi.usage_members[];
    v_changed text[] COLLATE "C" := ARRAY[v_name];
    v_next text[] COLLATE "C";
    v_aggregate text COLLATE "C";
BEGIN
    FOREACH v_member IN ARRAY wi._array('members', members, 1000) LOOP
        v_members := v_members || wi._usage_member(v_name, cardinality(v_members) + 1, v_member);
    END LOOP;
    IF cardinality(v_members) = 0 THEN
        PERFORM wi._bad_value('members', members, 'a list of at least one event or aggregate');
    END IF;
    DELETE FROM wi.usage_members m WHERE m.name = v_name;
    INSERT INTO wi.usage_members SELECT * FROM unnest(v_members);
    IF EXISTS (
        WITH RECURSIVE below (name) AS (
            SELECT m.member FROM wi.usage_members m WHERE m.name = v_name
            UNION
            SELECT m.member FROM below b JOIN wi.usage_members m ON m.name = b.name)
        SELECT FROM below b WHERE b.name = v_name)
    THEN
        PERFORM wi._fail('invalid_argument',
            format('the aggregate %s would be a member of itself', wi._quote(name)));
    END IF;

    WHILE cardinality(v_changed) > 0 LOOP
        v_next := '{}';
        FOREACH v_aggregate IN ARRAY v_changed LOOP
            IF wi._resolve_usage_aggregate(v_aggregate) THEN
                v_next := v_next || v_aggregate;
            END IF;
        END LOOP;
        v_changed := ARRAY(
            SELECT DISTINCT m.name FROM wi.usage_members m WHERE m.member = ANY (v_next));
    END LOOP;
END
$$;

COMMENT ON FUNCTION wi.define_usage_aggregate(bigint, text, jsonb, text) IS
'Defines or redefines an aggregate: the distinct users of a set of events and other aggregates. '
'members is a JSON array; each element is a name, or an object with name and either types (only '
'these item types) or except_types (all others, and events with no type). The definition applies '
'to past days at once. System actor only.';
