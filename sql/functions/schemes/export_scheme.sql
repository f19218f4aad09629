-- One entry of a scheme: the definition's keys that say something.
CREATE FUNCTION wi._scheme_entry(change wi.configuration_change) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_entry jsonb := change.after;
    v_common text[];
BEGIN
    IF change.section IN ('hierarchy', 'links') THEN
        RETURN coalesce(jsonb_strip_nulls(v_entry),
            change.before - '{maximum_depth, cross_hierarchy_enabled}'::text[]
                || '{"allowed": false}');
    ELSIF change.section = 'types' THEN
        v_common := ARRAY(
            SELECT w.name FROM wi._built_in_widgets w WHERE w.on_every_type ORDER BY 1);
        v_entry := (
            SELECT coalesce(jsonb_object_agg(e.key, e.value), '{}') FROM jsonb_each(v_entry) e
            WHERE e.key <> 'built_in' AND e.value IS DISTINCT FROM coalesce(change.before,
                '{"availability": "available", "groups_only": false, "rolled_up": []}') -> e.key);
        IF v_entry ? 'widgets' THEN
            v_entry := v_entry || jsonb_build_object(
                'widgets', (v_entry -> 'widgets') - v_common,
                'remove_widgets', nullif(ARRAY(
                    SELECT w FROM unnest(v_common) w WHERE NOT v_entry -> 'widgets' ? w), '{}'));
        END IF;
    END IF;
    RETURN jsonb_strip_nulls(v_entry) || jsonb_build_object('name', change.name);
END
$$;

-- What a root has that is not built in. Statuses are listed in full, or not at all.
CREATE FUNCTION wi._scheme(root_id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_built_in jsonb := wi._configuration(0);
    v_here jsonb := wi._configuration(root_id);
BEGIN
    IF v_built_in -> 'statuses' <> v_here -> 'statuses' THEN
        v_built_in := v_built_in - 'statuses';
    END IF;
    RETURN '{"version": 1}' || (
        SELECT coalesce(jsonb_object_agg(s.section, s.entries), '{}')
        FROM (
            SELECT c.section, jsonb_agg(
                wi._scheme_entry((c.action, c.section, c.name, c.before, c.after)) - 'position'
                ORDER BY c.after -> 'position', c.ordinality) AS entries
            FROM unnest(wi._configuration_changes(v_built_in, v_here)) WITH ORDINALITY c
            GROUP BY c.section
        ) s);
END
$$;

CREATE FUNCTION wi.export_scheme(actor bigint, root_id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM wi._authorize_root(actor, root_id);
    RETURN wi._scheme(root_id);
END
$$;

COMMENT ON FUNCTION wi.export_scheme IS
    'A root''s whole configuration as one JSON document for apply_scheme: everything in which it '
    'differs from what is built in. For anyone who can see the root.';
