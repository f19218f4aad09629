CREATE FUNCTION wi.set_reaction(
    actor bigint, item_id bigint, emoji text, present boolean DEFAULT true,
    note_id bigint DEFAULT NULL, user_id bigint DEFAULT NULL
) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    v_emoji text := wi._fold(wi._required('emoji', wi._name('emoji', to_jsonb(emoji))));
    v_access wi._item_access := wi._write_widget(actor, item_id, 'award_emoji', 'guest', 'react');
    v_user_id bigint := wi._acting_user(actor, 'user_id', user_id, true);
    v_note wi.work_item_notes;
BEGIN
    IF v_emoji ~ '\s' OR length(v_emoji) > 64 THEN
        PERFORM wi._bad_value('emoji', to_jsonb(emoji), 'at most 64 characters, without spaces');
    ELSIF note_id IS NOT NULL THEN
        PERFORM wi._require_item_widget(v_access, 'notes');
        v_note := wi._note_on(v_access, note_id);
    END IF;

    IF wi._required('present', present) THEN
        INSERT INTO wi.work_item_reactions (work_item_id, note_id, user_id, emoji)
        VALUES (item_id, v_note.id, v_user_id, v_emoji)
        ON CONFLICT DO NOTHING;
    ELSE
        DELETE FROM wi.work_item_reactions r
        WHERE r.work_item_id = item_id AND r.note_id IS NOT DISTINCT FROM v_note.id
            AND r.emoji = v_emoji AND r.user_id = v_user_id;
    END IF;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    PERFORM wi._record_events(actor, ARRAY[item_id],
        CASE WHEN present THEN 'reaction_added' ELSE 'reaction_removed' END,
        ARRAY[jsonb_build_object('emoji', v_emoji, 'user_id', v_user_id, 'note_id', v_note.id)],
        v_note.internal IS TRUE);
    RETURN true;
END
$$;

COMMENT ON FUNCTION wi.set_reaction IS
    'Adds or removes the actor''s emoji (a name such as "thumbsup", or the character) on an item '
    'or on one of its notes, and returns whether that changed anything. For any user who can read '
    'it; the system actor gives user_id.';

-- The reactions to a note, or without one to the item itself.
CREATE FUNCTION wi._reactions(item_id bigint, note_id bigint) RETURNS SETOF wi.work_item_reactions
LANGUAGE sql STABLE AS $$
    SELECT r.* FROM wi.work_item_reactions r
    WHERE _reactions.note_id IS NULL AND r.work_item_id = item_id AND r.note_id IS NULL
    UNION ALL
    SELECT r.* FROM wi.work_item_reactions r WHERE r.note_id = _reactions.note_id
$$;

CREATE FUNCTION wi._reaction_counts(item_id bigint, note_id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT coalesce(jsonb_object_agg(counted.emoji, counted.count), '{}')
        FROM (SELECT r.emoji, count(*) FROM wi._reactions(item_id, note_id) r GROUP BY 1) counted);
END
$$;

CREATE FUNCTION wi.list_reactions(actor bigint, item_id bigint, note_id bigint DEFAULT NULL)
RETURNS TABLE (emoji text, count bigint, user_ids bigint[])
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_access wi._item_access := wi._read_widget(actor, item_id, 'award_emoji');
BEGIN
    IF note_id IS NOT NULL THEN
        PERFORM wi._require_item_widget(v_access, 'notes'), wi._note_on(v_access, note_id);
    END IF;
    RETURN QUERY
    SELECT r.emoji, count(*), array_agg(r.user_id ORDER BY r.user_id)
    FROM wi._reactions(item_id, list_reactions.note_id) r
    GROUP BY r.emoji
    ORDER BY count(*) DESC, r.emoji;
END
$$;

COMMENT ON FUNCTION wi.list_reactions IS
    'Who gave which emoji to an item, or to one of its notes; the most given first.';
