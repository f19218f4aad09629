-- The dual write. It runs as the legacy transaction commits: that then holds every legacy lock it
-- needs, so pywi's locks cannot deadlock it, and are held only for the commit.
CREATE FUNCTION wi._adoption_committing() RETURNS trigger
LANGUAGE plpgsql SET timezone = 'UTC' AS $$
DECLARE
    v_isolation text := current_setting('transaction_isolation');
    v_phase text;
    v_last_value bigint;
BEGIN
    -- With immediate constraints this fires in the midst of a copy, for what must come after it.
    IF current_setting('pywi.draining', true) = 'on' THEN
        RETURN NULL;
    ELSIF v_isolation NOT LIKE 'read %' THEN
        PERFORM wi._adopt_require_present_phase();
    END IF;
    -- A snapshot from before the start shows no phase.
    v_phase := coalesce((SELECT a.phase FROM wi.adoption a WHERE a.only_row), 'starting');
    -- Under SERIALIZABLE even reading the queue would make legacy transactions fail each other.
    IF v_phase = 'starting' OR v_isolation = 'serializable' AND NOT wi._adopt_is_cut_over() THEN
        RETURN NULL;
    ELSIF NOT EXISTS (SELECT FROM wi.adoption_queue q WHERE q.place = NEW.place AND q.xid = NEW.xid)
    THEN
        RETURN NULL;
    END IF;

    v_last_value := wi._adopt_last_value();
    IF v_phase IN ('cut_over', 'finished') THEN
        PERFORM wi._adopt_forward_own();
    ELSE
        PERFORM wi._adopt_copy_own();
    END IF;
    PERFORM wi._adopt_set_last_value(v_last_value);
    RETURN NULL;
END
$$;

CREATE CONSTRAINT TRIGGER committing AFTER INSERT ON wi.adoption_queue
DEFERRABLE INITIALLY DEFERRED FOR EACH ROW WHEN (NEW.xid IS NOT NULL)
EXECUTE FUNCTION wi._adoption_committing();

-- The rest are attached by an adoption, so that no other install pays for them.

CREATE FUNCTION wi._adoption_guarding() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('pywi.adopting', true) IS DISTINCT FROM 'on' THEN
        PERFORM wi._adopt_require_cutover();
    END IF;
    RETURN NULL;
END
$$;

-- Gives an item that pywi's own functions made a row in the legacy view for its type.
CREATE FUNCTION wi._adoption_listing() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    IF coalesce(current_setting('pywi.adopting', true), '') = '' THEN
        PERFORM wi._adopt_register(n.id, n.type) FROM new_rows n;
    END IF;
    RETURN NULL;
END
$$;

-- pywi's functions add to a counter and read the result, so they get what the legacy side leaves.
CREATE FUNCTION wi._adoption_counting() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
    IF NEW.last_iid >= OLD.last_iid AND wi._adopt_is_cut_over() THEN
        NEW.last_iid :=
            wi._adopt_draw_numbers(NEW.namespace_id, OLD.last_iid, NEW.last_iid - OLD.last_iid);
    END IF;
    RETURN NEW;
END
$$;

CREATE FUNCTION wi._adoption_dropping_vaults() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi.delete_namespace(wi.system_actor(), v.id, true)
    FROM unnest(wi._adopt_vaults(ARRAY(SELECT o.id FROM old_rows o))) v (id);
    RETURN NULL;
END
$$;

-- The copies in vaults follow a label or timebox that pywi's own functions rename or delete, or a
-- withheld item would return without it. They follow a timebox's dates whoever changes those.
CREATE FUNCTION wi._adoption_copying() RETURNS trigger
LANGUAGE plpgsql AS $$
DECLARE
    v_old jsonb := to_jsonb(OLD);
    v_copy wi._definitions;
BEGIN
    FOR v_copy IN
        SELECT d.* FROM wi._adopt_with_copies((coalesce(v_old ->> 'kind', 'label'), OLD.id,
            OLD.namespace_id, OLD.key, OLD.title)::wi._definitions) d
        WHERE d.id <> OLD.id
    LOOP
        IF TG_OP = 'UPDATE' AND v_copy.kind <> 'label' THEN
            UPDATE wi.timeboxes t SET start_date = n.start_date, due_date = n.due_date
            FROM wi.timeboxes n WHERE t.id = v_copy.id AND n.id = OLD.id;
        END IF;
        IF coalesce(current_setting('pywi.adopting', true), '') = ''
            AND NEW.title IS DISTINCT FROM OLD.title
        THEN
            PERFORM wi._adopt_retitle(v_copy, NEW.title, TG_OP = 'DELETE');
        END IF;
    END LOOP;
    RETURN NULL;
END
$$;

CREATE FUNCTION wi._adoption_retired() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._fail('in_use', 'this table was retired by the cutover to pywi',
        'Write to the view that has its old name.');
    RETURN NULL;
END
$$;

-- INSTEAD OF on a view that took a legacy table's place. The argument is the table's name.
CREATE FUNCTION wi._adoption_view_writing() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET timezone = 'UTC' AS $$
DECLARE
    v_source wi.adoption_sources := (SELECT s FROM wi.adoption_sources s WHERE s.name = TG_ARGV[0]);
    v_id bigint;
    v_now jsonb;
    v_last_value bigint := wi._adopt_last_value();
BEGIN
    PERFORM wi._adopt_require_present_phase();
    PERFORM wi._adopt_enter(NULL);
    IF TG_OP = 'INSERT' THEN
        v_id := coalesce((to_jsonb(NEW) ->> v_source.key)::bigint, wi._adopt_next_id(v_source));
        v_last_value := CASE WHEN to_jsonb(NEW) ->> v_source.key IS NULL THEN v_id
            ELSE v_last_value END;
        NEW := jsonb_populate_record(NEW, jsonb_build_object(v_source.key, v_id));
    ELSE
        v_id := to_jsonb(OLD) ->> v_source.key;
        PERFORM wi._adopt_lock_for_write(v_source, v_id, to_jsonb(OLD), to_jsonb(NEW));
        v_now := wi._adopt_shown_row(v_source, v_id);
        IF NOT wi._adopt_still_applies(v_source, to_jsonb(OLD), to_jsonb(NEW), v_now) THEN
            PERFORM set_config('pywi.adopting', '', true);
            RETURN NULL;
        END IF;
        IF TG_OP = 'UPDATE' THEN
            UPDATE wi.adopted_rows r SET stamp = wi._adopt_stamp(to_jsonb(OLD))
            WHERE r.source = v_source.name AND r.id = v_id AND to_jsonb(NEW) <> to_jsonb(OLD);
            NEW := jsonb_populate_record(NEW,
                v_now || wi._adopt_changes(to_jsonb(OLD), to_jsonb(NEW)));
        END IF;
        OLD := jsonb_populate_record(OLD, v_now);
    END IF;

    PERFORM wi._adopt_write_row(v_source, v_id, to_jsonb(OLD), to_jsonb(NEW));
    PERFORM set_config('pywi.adopting', '', true), wi._adopt_set_last_value(v_last_value);
    IF TG_OP = 'DELETE' THEN
        RETURN OLD;
    END IF;
    RETURN jsonb_populate_record(NEW, wi._adopt_shown_row(v_source, v_id));
END
$$;
