-- IMMUTABLE, as it is for the life of a backend, so that a cached plan reads the control file once.
CREATE FUNCTION wi._cluster_id() RETURNS bigint
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN (pg_control_system()).system_identifier;
END
$$;

-- Shifted to fit the 18 digits of a cursor's parts.
CREATE FUNCTION wi._epoch_of(log_table oid) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $$ SELECT hashint8extended(wi._cluster_id(), log_table::bigint) >> 16 $$;

-- Gives an event its place in the feed and in its item's history.
CREATE FUNCTION wi._event_inserting() RETURNS trigger
LANGUAGE plpgsql AS $$
DECLARE
    v_last wi.work_item_events;
BEGIN
    NEW.epoch := wi._epoch_of(TG_RELID);
    NEW.xid := pg_current_xact_id()::text::bigint;
    NEW.place := NEW.xid;
    NEW.era := 1;

    IF NEW.action NOT IN ('created', 'resync') THEN
        SELECT e.* INTO v_last FROM wi.work_item_events e
        WHERE e.work_item_id = NEW.work_item_id
        ORDER BY e.era DESC, e.place DESC, e.id DESC LIMIT 1;
        IF v_last.epoch = NEW.epoch THEN
            NEW.era := v_last.era;
            NEW.place := greatest(NEW.place, v_last.place);
        ELSIF FOUND THEN
            NEW.era := v_last.era + 1;
        END IF;

        -- One edit can reach several tables. It is still one event.
        IF v_last.xid = NEW.xid AND v_last.occurred_at = NEW.occurred_at
            AND v_last.action = 'updated' AND NEW.action = 'updated'
            AND v_last.other_namespace_id IS NULL
            AND (v_last.actor_id, v_last.internal, v_last.user_id)
                IS NOT DISTINCT FROM (NEW.actor_id, NEW.internal, NEW.user_id)
            AND v_last.data || NEW.data = NEW.data || v_last.data
        THEN
            UPDATE wi.work_item_events e
            SET data = e.data || NEW.data, namespace_id = NEW.namespace_id, insiders = NEW.insiders,
                other_namespace_id = NEW.other_namespace_id, other_insiders = NEW.other_insiders
            WHERE e.epoch = v_last.epoch AND e.place = v_last.place AND e.id = v_last.id;
            RETURN NULL;
        END IF;
    END IF;
    NEW.id := coalesce(NEW.id, nextval('wi.work_item_events_id_seq'::regclass));
    -- Whatever adds to an item records an event. A trigger of its own would slow every write.
    IF wi._is_time_to_analyze(NEW.id) THEN
        PERFORM wi._analyze_grown();
    END IF;
    RETURN NEW;
END
$$;

-- A row that is being restored has its epoch.
CREATE TRIGGER inserting BEFORE INSERT ON wi.work_item_events
FOR EACH ROW WHEN (NEW.epoch IS NULL) EXECUTE FUNCTION wi._event_inserting();
