-- The author, the assignees, and whoever wrote or reacted to something that the actor may see.
CREATE FUNCTION wi._participants_json(access wi._item_access, widgets text[]) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_item wi.work_items := access.item;
    v_notes boolean := 'notes' = ANY (widgets);
    v_internal boolean := wi._sees_internal(access);
BEGIN
    RETURN jsonb_build_object('participants', ARRAY(
        SELECT DISTINCT taking_part.id
        FROM (
            SELECT unnest(v_item.assignee_ids || v_item.author_id)
            UNION ALL
            SELECT n.author_id FROM wi.work_item_notes n
            WHERE v_notes AND n.work_item_id = v_item.id AND (v_internal OR NOT n.internal)
            UNION ALL
            SELECT r.user_id FROM wi.work_item_reactions r
            WHERE 'award_emoji' = ANY (widgets) AND r.work_item_id = v_item.id
                AND (r.note_id IS NULL OR v_notes AND (v_internal
                    OR NOT (SELECT n.internal FROM wi.work_item_notes n WHERE n.id = r.note_id)))
        ) taking_part (id)
        WHERE taking_part.id IS NOT NULL
        ORDER BY taking_part.id));
END
$$;
