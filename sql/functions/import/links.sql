-- Adds the links in bulk. If a rule refuses that, halving finds those to leave out.
CREATE FUNCTION wi._add_imported_links(run wi.imports, links wi.work_item_links[], ats text[])
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_half integer := cardinality(links) / 2;
    v_added bigint;
BEGIN
    PERFORM wi._import_link_rules(run, links);
    INSERT INTO wi.work_item_links SELECT l.* FROM unnest(links) l ON CONFLICT DO NOTHING;
    GET DIAGNOSTICS v_added = ROW_COUNT;
    PERFORM wi._import_count(run, 'links', v_added);
    PERFORM wi._import_notice(run, 'not carried over: second links between two items',
        ats[l.ordinality])
    FROM unnest(links) WITH ORDINALITY l, wi._link_between(l.source_id, l.target_id) kept
    WHERE kept.link_type <> l.link_type OR l.link_type = 'blocks' AND kept.source_id <> l.source_id;
EXCEPTION WHEN SQLSTATE 'WI000' OR check_violation THEN
    IF v_half > 0 THEN
        PERFORM wi._add_imported_links(run, links[:v_half], ats[:v_half]);
        PERFORM wi._add_imported_links(run, links[v_half + 1:], ats[v_half + 1:]);
    ELSE
        PERFORM wi._import_notice(run, 'not carried over: links that break a rule',
            format('%s: %s', ats[1],
                CASE WHEN SQLSTATE = '23514' THEN 'it links to itself' ELSE SQLERRM END));
    END IF;
END
$$;

-- The links that a record lists, each as it would be stored.
CREATE FUNCTION wi._listed_links(run wi.imports, item wi._imported_item)
RETURNS wi.work_item_links[]
LANGUAGE plpgsql AS $$
DECLARE
    v_listed jsonb;
    v_type text;
    v_other_id bigint;
    v_link wi.work_item_links;
    v_links wi.work_item_links[] := '{}'::wi.work_item_links[];
BEGIN
    FOREACH v_listed IN ARRAY wi._array(item.at || ': links', item.record -> 'links', 10000) LOOP
        v_type := coalesce(wi._choice(item.at || ': the type of a link', v_listed -> 'type',
            '{relates_to, blocks, is_blocked_by}'), 'relates_to');
        v_other_id := wi._referenced_item(run, item, v_listed);
        IF v_other_id IS NULL THEN
            PERFORM wi._note_missing(run, 'links to items', item, v_listed);
            CONTINUE;
        END IF;
        v_link.link_type := replace(v_type, 'is_blocked_by', 'blocks')::wi.link_type;
        v_link.source_id := (item.origin).work_item_id;
        v_link.target_id := v_other_id;
        IF v_type = 'is_blocked_by' THEN
            v_link.target_id := v_link.source_id;
            v_link.source_id := v_other_id;
        END IF;
        v_link.created_at := coalesce(
            wi._timestamp(item.at || ': the time of a link', v_listed -> 'created_at'),
            statement_timestamp());
        v_link.created_by_id := wi.system_actor();
        v_links := v_links || v_link;
    END LOOP;
    RETURN v_links;
END
$$;

-- The name of a link in wi.import_origins. Either end may list it, each with itself first.
CREATE FUNCTION wi._link_name(link wi.work_item_links) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN link.link_type = 'relates_to' AND link.source_id > link.target_id
        THEN concat_ws(' ', link.target_id, link.source_id, link.link_type)
        ELSE concat_ws(' ', link.source_id, link.target_id, link.link_type)
    END
$$;

-- Removes a link that an item's record no longer lists, once its other end is known to be without
-- it too. One end proves nothing: a file can leave out the links that lead out of it, or name their
-- other end by a key that has not been imported. `listed` are the record's links now, one of which
-- may replace this one. Returns whether the other end is still awaited.
CREATE FUNCTION wi._drop_unlisted_link(
    run wi.imports, item wi._imported_item, name text, listed wi.work_item_links[]
) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    v_ids bigint[] := (string_to_array(name, ' '))[:2]::bigint[];
    v_other_id bigint := (array_remove(v_ids, (item.origin).work_item_id))[1];
    v_link wi.work_item_links := wi._link_between(v_ids[1], v_ids[2]);
    v_listed_there boolean := (
        SELECT bool_or((o.links -> name)::boolean) FROM wi.import_origins o
        WHERE o.work_item_id = v_other_id);
BEGIN
    IF v_listed_there IS NOT FALSE
        AND NOT EXISTS (SELECT FROM unnest(listed) l WHERE v_other_id IN (l.source_id, l.target_id))
    THEN
        IF NOT wi._is_in_file(run, v_other_id) THEN
            PERFORM wi._note_kept_relation(run, item) WHERE wi._link_name(v_link) = name;
            RETURN true;
        ELSIF v_listed_there THEN
            RETURN true;
        END IF;
    END IF;

    IF wi._link_name(v_link) = name THEN
        PERFORM wi.unlink_items(wi.system_actor(), v_link.source_id, v_link.target_id);
        PERFORM wi._import_notice(run, 'links were removed, as in the source', item.at);
    END IF;
    UPDATE wi.import_origins o SET links = nullif(o.links - name, '{}')
    WHERE o.work_item_id = v_other_id AND o.links ? name;
    RETURN false;
END
$$;

-- A link is added when it first appears in the source, and removed when it goes from there.
CREATE FUNCTION wi._import_links(run wi.imports, records wi.import_records[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_item wi._imported_item;
    v_link wi.work_item_links;
    v_name text;
    v_own wi.work_item_links[];
    v_before jsonb;
    v_listed jsonb;
    v_links wi.work_item_links[] := '{}'::wi.work_item_links[];
    v_ats text[] := '{}'::text[];
BEGIN
    FOREACH v_item IN ARRAY wi._imported_items(run, records) LOOP
        CONTINUE WHEN NOT wi._is_current(v_item);
        IF v_item.record ? 'transitions' AND (v_item.origin).import_id = run.id THEN
            PERFORM wi._import_transitions(run, v_item);
        END IF;
        CONTINUE WHEN NOT v_item.record ? 'links'
            OR wi._is_empty(v_item.record -> 'links') AND (v_item.origin).links IS NULL;

        v_before := '{}'::jsonb;
        IF (v_item.origin).links IS NOT NULL THEN
            -- The other end of a link may have changed it since the slice was read.
            SELECT coalesce(o.links, '{}') INTO v_before FROM wi.import_origins o
            WHERE o.project_id = v_item.project_id AND o.key = v_item.key;
        END IF;
        v_listed := '{}'::jsonb;
        v_own := wi._listed_links(run, v_item);
        FOREACH v_link IN ARRAY v_own LOOP
            v_name := wi._link_name(v_link);
            v_listed[v_name] := 'true'::jsonb;
            IF NOT v_before ? v_name THEN
                v_links := v_links || v_link;
                v_ats := v_ats || v_item.at;
            END IF;
        END LOOP;
        CONTINUE WHEN v_listed = v_before;

        FOR v_name IN SELECT k FROM jsonb_object_keys(v_before) k WHERE NOT v_listed ? k LOOP
            IF wi._drop_unlisted_link(run, v_item, v_name, v_own) THEN
                v_listed[v_name] := 'false'::jsonb;
            END IF;
        END LOOP;
        CONTINUE WHEN v_listed = v_before;
        UPDATE wi.import_origins o SET links = nullif(v_listed, '{}')
        WHERE o.project_id = v_item.project_id AND o.key = v_item.key;
    END LOOP;

    IF cardinality(v_links) > 0 THEN
        PERFORM wi._add_imported_links(run, v_links, v_ats);
    END IF;
END
$$;
