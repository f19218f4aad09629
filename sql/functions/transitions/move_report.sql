-- What a move can change of each item, with custom fields as "custom.Name".
CREATE FUNCTION wi._mapped_values(ids bigint[]) RETURNS jsonb[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT wi._carried_fields(i::wi.work_items)
            || jsonb_build_object('type', i.type, 'reference', wi._reference(n.path, i.iid))
            || (SELECT coalesce(jsonb_object_agg('custom.' || c.key, c.value), '{}')
                FROM jsonb_each(wi._custom_json(i.id, n.root_id)) c)
        FROM unnest(ids) WITH ORDINALITY AS wanted (id, place),
            LATERAL (SELECT i.* FROM wi.work_items i WHERE i.id = wanted.id LIMIT 1) i,
            LATERAL (SELECT n.* FROM wi.namespaces n WHERE n.id = i.namespace_id LIMIT 1) n
        ORDER BY wanted.place);
END
$$;

CREATE FUNCTION wi._move_report(ids bigint[], before jsonb[], after jsonb[]) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT jsonb_build_object(
            'moved', coalesce(jsonb_agg(c.change - 'field' ORDER BY c.place)
                FILTER (WHERE c.field = 'reference'), '[]'),
            'remapped', coalesce(jsonb_agg(c.change ORDER BY c.place, c.field)
                FILTER (WHERE c.field <> 'reference' AND c.kept), '[]'),
            'dropped', coalesce(jsonb_agg(c.change - 'to' ORDER BY c.place, c.field)
                FILTER (WHERE NOT c.kept), '[]'))
        FROM (
            SELECT i.place, was.key COLLATE "C" AS field, i.new_values ? was.key AS kept,
                jsonb_build_object('id', i.id, 'field', was.key,
                    'from', was.value, 'to', i.new_values -> was.key) AS change
            FROM unnest(ids, before, after)
                    WITH ORDINALITY AS i (id, old_values, new_values, place),
                jsonb_each(i.old_values) was
            WHERE was.value IS DISTINCT FROM i.new_values -> was.key
        ) c);
END
$$;
