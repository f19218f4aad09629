CREATE FUNCTION wi._note_body(value jsonb) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_body text := wi._text('body', value);
BEGIN
    IF (v_body ~ '\S') IS NOT TRUE THEN
        PERFORM wi._fail('invalid_argument', 'body must not be blank');
    END IF;
    RETURN v_body;
END
$$;

-- A note on that item, if the actor may see it.
CREATE FUNCTION wi._note_on(access wi._item_access, id bigint) RETURNS wi.work_item_notes
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_note wi.work_item_notes;
BEGIN
    SELECT n.* INTO v_note FROM wi.work_item_notes n WHERE n.id = _note_on.id;
    IF (v_note.work_item_id = (access.item).id
        AND (NOT v_note.internal OR wi._sees_internal(access))) IS NOT TRUE
    THEN
        PERFORM wi._row_not_found('note', id);
    END IF;
    RETURN v_note;
END
$$;

CREATE FUNCTION wi._requested_note(actor bigint, access wi._item_access, request jsonb)
RETURNS wi.work_item_notes
LANGUAGE plpgsql AS $$
DECLARE
    v_reply_to_id bigint := wi._id('reply_to_id', request -> 'reply_to_id');
    v_answered wi.work_item_notes;
    v_note wi.work_item_notes;
BEGIN
    v_note.work_item_id := (access.item).id;
    v_note.lock_version := 0;
    v_note.body := wi._note_body(request -> 'body');
    v_note.internal := wi._boolean('internal', request -> 'internal');
    v_note.created_at := wi._given_created_at(actor, request);
    v_note.author_id := coalesce(
        wi._id('author_id', request -> 'author_id'), nullif(actor, wi.system_actor()));
    IF v_note.author_id <> actor AND actor <> wi.system_actor() THEN
        PERFORM wi._require_system(actor, 'set author_id');
    ELSIF v_note.internal AND NOT wi._sees_internal(access) THEN
        PERFORM wi._require_role(actor, access.role, 'reporter', 'write internal notes');
    END IF;

    IF v_reply_to_id IS NOT NULL THEN
        v_answered := wi._note_on(access, v_reply_to_id);
        v_note.thread_id := coalesce(v_answered.thread_id, v_answered.id);
        IF v_note.internal <> v_answered.internal THEN
            PERFORM wi._fail('invalid_argument', format(
                'a reply is internal exactly when its thread is, and note %s is %s', v_answered.id,
                CASE WHEN v_answered.internal THEN 'internal' ELSE 'not' END));
        END IF;
    END IF;
    v_note.internal := coalesce(v_note.internal, v_answered.internal, false);
    v_note.id := nextval('wi.work_item_notes_id_seq'::regclass);
    RETURN v_note;
END
$$;

CREATE FUNCTION wi._create_notes(actor bigint, requests jsonb[]) RETURNS bigint[]
LANGUAGE plpgsql AS $$
DECLARE
    v_request jsonb;
    v_item_ids bigint[] := '{}'::bigint[];
    v_accesses wi._item_access[];
    v_access wi._item_access;
    v_last wi._item_access;
    v_notes wi.work_item_notes[] := '{}'::wi.work_item_notes[];
BEGIN
    PERFORM wi._audience(actor);
    FOREACH v_request IN ARRAY requests LOOP
        PERFORM wi._object('each note', v_request,
            '{item_id, body, internal, reply_to_id, author_id, created_at}');
        v_item_ids := v_item_ids
            || wi._required('item_id', wi._id('item_id', v_request -> 'item_id'));
    END LOOP;
    PERFORM wi._lock_items(ARRAY(SELECT DISTINCT unnest(v_item_ids)));
    v_accesses := wi._authorize_items(actor, v_item_ids, 'guest', 'comment');

    FOR v_index IN 1..cardinality(requests) LOOP
        v_access := v_accesses[v_index];
        IF ((v_access.namespace).root_id, (v_access.item).type)
            IS DISTINCT FROM ((v_last.namespace).root_id, (v_last.item).type)
        THEN
            PERFORM wi._require_item_widget(v_access, 'notes');
            v_last := v_access;
        END IF;
        v_notes := v_notes || wi._requested_note(actor, v_access, requests[v_index]);
    END LOOP;

    PERFORM wi._hold_users(ARRAY(
        SELECT DISTINCT n.author_id FROM unnest(v_notes) n WHERE n.author_id IS NOT NULL));
    INSERT INTO wi.work_item_notes SELECT * FROM unnest(v_notes);
    RETURN ARRAY(SELECT n.id FROM unnest(v_notes) n);
END
$$;

CREATE FUNCTION wi.create_note(actor bigint, item_id bigint, body text, fields jsonb DEFAULT '{}')
RETURNS bigint
LANGUAGE plpgsql AS $$
BEGIN
    RETURN (wi._create_notes(actor, ARRAY[
        wi._object('fields', fields, '{internal, reply_to_id, author_id, created_at}')
            || jsonb_build_object('item_id', item_id, 'body', body)
    ]))[1];
END
$$;

COMMENT ON FUNCTION wi.create_note IS
    'Comments on an item, and returns the note''s id. Fields: internal (needs reporter), '
    'reply_to_id (any note of a thread), and for the system actor author_id and created_at. Any '
    'user who can read the item may comment, and then follows it unless they have unsubscribed.';

CREATE FUNCTION wi.create_notes(actor bigint, notes jsonb) RETURNS SETOF bigint
LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY SELECT unnest(
        wi._create_notes(actor, wi._array('notes', wi._required('notes', notes), 100000)));
END
$$;

COMMENT ON FUNCTION wi.create_notes IS
    'Creates up to 100,000 notes, all or none, and returns their ids in input order. Each element '
    'is the fields of create_note plus item_id and body.';
