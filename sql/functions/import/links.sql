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

-- A link is added when it first appears in the source, and removed when it goes from there.
CREATE FUNCTION wi._import_links(run wi.imports, records wi.import_records[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_item wi._imported_item;
    v_link wi.work_item_links;
    v_name text;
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

        v_listed := '[]'::jsonb;
        FOREACH v_link IN ARRAY wi._listed_links(run, v_item) LOOP
            v_name := concat_ws(' ', v_link.source_id, v_link.target_id, v_link.link_type);
            v_listed := v_listed || to_jsonb(v_name);
            IF ((v_item.origin).links ? v_name) IS NOT TRUE THEN
                v_links := v_links || v_link;
                v_ats := v_ats || v_item.at;
            END IF;
        END LOOP;
        CONTINUE WHEN v_listed = coalesce((v_item.origin).links, '[]');

        PERFORM wi.unlink_items(wi.system_actor(), l.source_id, l.target_id)
        FROM jsonb_array_elements_text((v_item.origin).links) gone,
            wi._link_between(split_part(gone, ' ', 1)::bigint, split_part(gone, ' ', 2)::bigint) l
        WHERE NOT v_listed ? gone AND l.link_type::text = split_part(gone, ' ', 3)
            AND (l.link_type = 'relates_to' OR l.source_id::text = split_part(gone, ' ', 1));
        UPDATE wi.import_origins o SET links = nullif(v_listed, '[]')
        WHERE o.project_id = v_item.project_id AND o.key = v_item.key;
    END LOOP;

    IF cardinality(v_links) > 0 THEN
        PERFORM wi._add_imported_links(run, v_links, v_ats);
    END IF;
END
$$;
