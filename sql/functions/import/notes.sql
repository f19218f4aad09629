-- Follows a note that an earlier import made, unless it was edited here. `known` is [id, digest].
CREATE FUNCTION wi._update_imported_note(run wi.imports, at text, known jsonb, note jsonb)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_id bigint := (known -> 0)::bigint;
    v_here text;
BEGIN
    IF note -> 'internal' = 'true' AND known -> 2 <> 'true' THEN
        UPDATE wi.work_item_notes n SET internal = true WHERE n.id = v_id;
    END IF;
    IF known ->> 1 <> wi._text_digest(note ->> 'body') THEN
        SELECT n.body INTO v_here FROM wi.work_item_notes n WHERE n.id = v_id;
        IF wi._text_digest(v_here) = known ->> 1 THEN
            PERFORM wi.update_note(wi.system_actor(), v_id, note ->> 'body');
        ELSIF v_here <> note ->> 'body' THEN
            PERFORM wi._note_local_edits(run, at, '{note}');
        END IF;
    END IF;
END
$$;

-- The rows of one item's new notes, and {digest of its key: [id, digest of its text, internal]} for
-- every note. Few files give a comment an id, so its author and time stand in for one.
CREATE FUNCTION wi._import_notes(
    run wi.imports, item wi._imported_item, item_id bigint, users jsonb,
    OUT notes wi.work_item_notes[], OUT known jsonb, OUT reactions jsonb
)
LANGUAGE plpgsql AS $$
DECLARE
    v_given record;
    v_earlier jsonb;
    v_note wi.work_item_notes;
    v_all wi.work_item_notes[] := '{}'::wi.work_item_notes[];
    v_keys text[] := '{}'::text[];
    v_known jsonb[] := '{}'::jsonb[];
BEGIN
    notes := '{}'::wi.work_item_notes[];
    reactions := '[]'::jsonb;
    FOR v_given IN
        SELECT n.note, n.place,
            wi._text_digest(
                n.key || row_number() OVER (PARTITION BY n.key ORDER BY n.place)) AS key,
            CASE WHEN n.note ->> 'thread' IS NOT NULL
                THEN min(n.place) OVER (PARTITION BY n.note ->> 'thread') END AS first
        FROM (
            SELECT n.note, n.place, coalesce(n.note ->> 'key',
                concat(n.note ->> 'author', ' ',
                    coalesce(n.note ->> 'created_at', n.note ->> 'body')))
            FROM unnest(wi._array('notes', item.record -> 'notes', 10000000))
                WITH ORDINALITY n (note, place)) n (note, place, key)
        ORDER BY n.place
    LOOP
        PERFORM wi._object('a note', v_given.note,
            '{key, author, body, created_at, internal, thread, last_edited_at, last_edited_by,
              reactions}');
        v_earlier := (item.origin).details -> v_given.key;
        v_note := NULL;
        v_note.internal := wi._boolean('internal', v_given.note -> 'internal') IS TRUE;
        v_note.body := wi._note_body(v_given.note -> 'body');
        IF v_earlier IS NULL THEN
            v_note.id := nextval('wi.work_item_notes_id_seq'::regclass);
            v_note.work_item_id := item_id;
            v_note.lock_version := 0;
            v_note.author_id := (users ->> (v_given.note ->> 'author'))::bigint;
            v_note.created_at := coalesce(wi._timestamp('created_at', v_given.note -> 'created_at'),
                wi._timestamp('created_at', item.record -> 'created_at'), statement_timestamp());
            v_note.last_edited_at :=
                wi._timestamp('last_edited_at', v_given.note -> 'last_edited_at');
            v_note.last_edited_by_id := (users ->> (v_given.note ->> 'last_edited_by'))::bigint;
            -- A thread is internal or not as a whole, and nothing internal may join an open one.
            IF v_given.first < v_given.place AND v_note.internal <= (v_all[v_given.first]).internal
            THEN
                v_note.thread_id := (v_all[v_given.first]).id;
                v_note.internal := (v_all[v_given.first]).internal;
            END IF;
            notes := notes || v_note;
        ELSE
            v_note.id := (v_earlier -> 0)::bigint;
            PERFORM wi._update_imported_note(run, item.at, v_earlier, v_given.note);
        END IF;

        v_all := v_all || v_note;
        v_keys := v_keys || v_given.key;
        v_known := v_known
            || jsonb_build_array(v_note.id, wi._text_digest(v_note.body), v_note.internal);
        IF NOT wi._is_empty(v_given.note -> 'reactions') THEN
            reactions := reactions || (
                SELECT jsonb_agg(r || jsonb_build_object('note_id', v_note.id))
                FROM jsonb_array_elements(v_given.note -> 'reactions') r);
        END IF;
    END LOOP;
    known := (SELECT jsonb_object_agg(k.key, k.value) FROM unnest(v_keys, v_known) k (key, value));
END
$$;
