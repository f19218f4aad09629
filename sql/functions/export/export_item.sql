CREATE FUNCTION wi._exported_reactions(item_id bigint, note_id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT jsonb_agg(jsonb_build_object('user', u.username, 'emoji', r.emoji)
            ORDER BY r.emoji, u.key)
        FROM wi._reactions(item_id, _exported_reactions.note_id) r
        JOIN wi.users u ON u.id = r.user_id);
END
$$;

CREATE FUNCTION wi._exported_details(item_id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN jsonb_build_object(
        'notes', (
            SELECT jsonb_agg(jsonb_build_object(
                'author', wi._exported_user(n.author_id), 'body', n.body,
                'created_at', n.created_at,
                'internal', nullif(n.internal, false), 'thread', n.thread::text,
                'last_edited_at', n.last_edited_at,
                'last_edited_by', wi._exported_user(n.last_edited_by_id),
                'reactions', wi._exported_reactions(item_id, n.id)) ORDER BY n.place)
            FROM (
                SELECT n.*,
                    CASE WHEN count(*) OVER thread > 1 THEN min(n.place) OVER thread END AS thread
                FROM (
                    SELECT n.*, row_number() OVER (ORDER BY n.created_at, n.id) AS place
                    FROM wi.work_item_notes n WHERE n.work_item_id = item_id) n
                WINDOW thread AS (PARTITION BY coalesce(n.thread_id, n.id))) n),
        'reactions', wi._exported_reactions(item_id, NULL),
        'timelogs', (
            SELECT jsonb_agg(jsonb_build_object('user', wi._exported_user(l.user_id),
                'seconds', l.seconds, 'spent_at', l.spent_at, 'summary', l.summary)
                ORDER BY l.spent_at, l.id)
            FROM wi.work_item_time_logs l WHERE l.work_item_id = item_id),
        'todos', (
            SELECT jsonb_agg(jsonb_build_object('user', u.username, 'reason', t.reason,
                'done', t.done, 'created_at', t.created_at) ORDER BY u.key, t.reason COLLATE "C")
            FROM wi.work_item_todos t JOIN wi.users u ON u.id = t.user_id
            WHERE t.work_item_id = item_id),
        'test_reports', (
            SELECT jsonb_agg(jsonb_build_object('user', wi._exported_user(r.author_id),
                'result', wi._test_result(r.passed), 'created_at', r.created_at,
                'summary', r.summary) ORDER BY r.created_at, r.id)
            FROM wi.work_item_test_reports r WHERE r.work_item_id = item_id)
    ) || (
        SELECT jsonb_build_object(
            'subscribers', jsonb_agg(u.username ORDER BY u.key) FILTER (WHERE s.subscribed),
            'unsubscribed', jsonb_agg(u.username ORDER BY u.key) FILTER (WHERE NOT s.subscribed))
        FROM wi.work_item_subscriptions s JOIN wi.users u ON u.id = s.user_id
        WHERE s.work_item_id = item_id);
END
$$;

CREATE FUNCTION wi._exported_relations(top wi.namespaces, item wi.work_items) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_parent jsonb := wi._exported_reference(top, item.parent_id);
BEGIN
    RETURN jsonb_build_object(
        'parent', v_parent,
        'position', (
            SELECT c.position FROM wi.work_item_children c
            WHERE c.work_item_id = item.id AND v_parent IS NOT NULL),
        'links', (
            SELECT jsonb_agg(
                r || jsonb_build_object('type', l.link_type, 'created_at', l.created_at)
                ORDER BY r::text COLLATE "C")
            FROM wi.work_item_links l, wi._exported_reference(top, l.target_id) r
            WHERE l.source_id = item.id AND r IS NOT NULL),
        'transitions', nullif(jsonb_strip_nulls(
            coalesce((
                SELECT jsonb_build_object(
                    'moved_to', wi._exported_reference(top, t.moved_to_id),
                    'duplicated_to', wi._exported_reference(top, t.duplicated_to_id),
                    'promoted_to', wi._exported_reference(top, t.promoted_to_epic_id))
                FROM wi.work_item_transitions t WHERE t.work_item_id = item.id), '{}')
            || jsonb_build_object('former_numbers', (
                SELECT jsonb_agg(jsonb_build_object(
                    'project', wi._exported_project(top, n.path), 'number', r.iid)
                        ORDER BY n.path, r.iid)
                FROM wi.retired_numbers r JOIN wi.namespaces n ON n.id = r.namespace_id
                WHERE r.work_item_id = item.id AND top.id = ANY (n.traversal_ids)))), '{}'));
END
$$;

-- `user_fields` are the names of the root's custom fields that hold a user.
CREATE FUNCTION wi._exported_item(
    top wi.namespaces, item wi.work_items, path text, user_fields text[], lacks text[]
) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_fields jsonb := wi._own_fields(item, top.root_id);
    v_edit jsonb := wi._description_json(item);
    v_name text;
BEGIN
    FOREACH v_name IN ARRAY user_fields LOOP
        v_fields := jsonb_set_lax(v_fields, ARRAY['custom', v_name],
            to_jsonb(wi._exported_user((v_fields -> 'custom' ->> v_name)::bigint)), false);
    END LOOP;
    RETURN jsonb_strip_nulls((v_fields - 'author_id' || jsonb_build_object(
        'kind', 'item',
        'project', wi._exported_project(top, path),
        'key', item.iid::text,
        'number', item.iid,
        'alias', (
            SELECT jsonb_agg(a.alias ORDER BY a.key) FROM wi.work_item_aliases a
            WHERE a.work_item_id = item.id),
        'author', wi._exported_user(item.author_id),
        'closed_by', wi._exported_user(item.closed_by_id),
        'last_edited_at', v_edit -> 'last_edited_at',
        'last_edited_by', wi._exported_user((v_edit ->> 'last_edited_by_id')::bigint),
        'assignees', wi._exported_users(item.assignee_ids),
        'custom', nullif(v_fields -> 'custom', '{}'),
        'hidden', wi._exported_hidden(item, lacks)
    ) || wi._exported_relations(top, item) || wi._exported_details(item.id)) - lacks);
END
$$;
