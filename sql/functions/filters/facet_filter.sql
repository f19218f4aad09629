-- The part of a filter that an item's facets decide.
CREATE TYPE wi._facet_filter AS (
    -- As tsquery text; NULL if there is no such part.
    query text,
    -- Sets of facets, each joined by line feeds. A match has a facet of every set, so any one set
    -- can lead a plan through wi.work_item_facets.
    leads text[],
    -- Having a facet of the only lead is all that the query asks.
    exact boolean,
    -- A match has a facet that starts with this.
    prefix text,
    -- The other keys.
    rest jsonb
);

CREATE FUNCTION wi._facet_query(facet text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$ SELECT textin(tsvectorout(array_to_tsvector(ARRAY[facet]))) $$;

-- A key's values as items' facets spell them; NULL if facets cannot decide the key.
CREATE FUNCTION wi._facet_values(root_id bigint, key text, value jsonb) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    CASE key
    WHEN 'labels', 'milestone', 'iteration' THEN
        RETURN wi._filter_keys(key, value);
    WHEN 'assignees', 'author_id' THEN
        RETURN wi._filter_ids(key, value)::text[];
    WHEN 'types' THEN
        RETURN wi._filter_types(root_id, value);
    WHEN 'status' THEN
        RETURN wi._filter_statuses(root_id, value);
    WHEN 'status_category' THEN
        RETURN CASE WHEN root_id IS NOT NULL THEN wi._category_statuses(root_id, value) END;
    WHEN 'health_status' THEN
        RETURN wi._filter_choices(key, value, enum_range(NULL::wi.health_status)::text[]);
    WHEN 'weight' THEN
        RETURN CASE WHEN jsonb_typeof(value) <> 'object' THEN wi._filter_weights(value) END;
    ELSE
        RETURN ARRAY[wi._required(key, wi._boolean(key, value))::text];
    END CASE;
END
$$;

-- "any" and "not". If one of the filters within needs more than facets, there is no query; it is
-- then SQL that reports what may be wrong with them.
CREATE FUNCTION wi._nested_facet_filter(root_id bigint, key text, value jsonb, depth integer)
RETURNS wi._facet_filter
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_filter jsonb;
    v_part wi._facet_filter;
    v_whole wi._facet_filter;
    v_lead text := '';
BEGIN
    v_whole.query := 'nothing';
    v_whole.exact := key = 'any';
    FOREACH v_filter IN ARRAY
        CASE key WHEN 'any' THEN wi._array(key, wi._as_list(key, value), 100) ELSE ARRAY[value] END
    LOOP
        IF depth > 5 OR jsonb_typeof(v_filter) <> 'object' THEN
            RETURN NULL;
        END IF;
        v_part := wi._facet_filter(root_id, v_filter, depth);
        v_whole.query := v_whole.query || ' | '
            || CASE WHEN v_part.rest = '{}' THEN coalesce(v_part.query, '!nothing') END;
        v_whole.exact := v_whole.exact AND v_part.exact AND v_part.rest = '{}';
        v_lead := v_lead || E'\n' || v_part.leads[1];
    END LOOP;
    v_whole.query := CASE key WHEN 'any' THEN '(' ELSE '!(' END || v_whole.query || ')';
    IF key = 'any' AND v_lead IS NOT NULL THEN
        v_whole.leads := ARRAY[substr(v_lead, 2)];
    END IF;
    RETURN v_whole;
END
$$;

-- No item has the facet "nothing". The keys go from the likeliest to be selective.
CREATE FUNCTION wi._facet_filter(root_id bigint, filter jsonb, depth integer)
RETURNS wi._facet_filter
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_key text;
    v_value jsonb;
    v_values text[];
    v_query text;
    v_terms text[];
    v_leads text[];
    v_prefix text;
    v_exact boolean := true;
    v_nested wi._facet_filter;
BEGIN
    FOREACH v_key IN ARRAY '{assignees, labels, author_id, iteration, milestone, health_status,
        weight, types, status, status_category, confidential, any, not}'::text[]
    LOOP
        CONTINUE WHEN NOT filter ? v_key;
        v_value := filter -> v_key;
        IF v_key IN ('any', 'not') THEN
            v_nested := wi._nested_facet_filter(root_id, v_key, v_value, depth + 1);
            v_leads := v_leads || v_nested.leads;
            v_exact := v_exact AND v_nested.exact;
            v_query := v_nested.query;
        ELSIF v_value = '"none"' AND v_key IN ('status', 'status_category') THEN
            v_query := wi._facet_query(wi._status_facet(NULL));
            v_leads := v_leads || wi._status_facet(NULL);
        ELSIF v_value IN ('"any"', '"none"') AND v_key NOT IN ('types', 'confidential')
            OR v_value = 'false' AND v_key = 'confidential'
        THEN
            v_query := wi._facet_query(wi._facet(v_key, '')) || ':*';
            v_exact := false;
            IF v_value = '"any"' THEN
                v_prefix := wi._facet(v_key, '');
            ELSE
                v_query := '!' || v_query;
            END IF;
        ELSE
            v_values := wi._facet_values(root_id, v_key, v_value);
            CONTINUE WHEN v_values IS NULL;
            v_query := CASE WHEN v_key IN ('labels', 'assignees') THEN '!' ELSE '' END || 'nothing';
            FOR v_index IN 1..cardinality(v_values) LOOP
                v_values[v_index] := wi._facet(v_key, v_values[v_index]);
                v_query := CASE WHEN v_index = 1 THEN ''
                    WHEN v_key IN ('labels', 'assignees') THEN v_query || ' & '
                    ELSE v_query || ' | ' END || wi._facet_query(v_values[v_index]);
            END LOOP;
            IF v_key IN ('labels', 'assignees') THEN
                v_leads := v_leads || v_values;
            ELSIF wi._unindexed_facet() = ANY (v_values) THEN
                v_exact := false;
            ELSE
                v_leads := v_leads || array_to_string(v_values, E'\n');
            END IF;
        END IF;
        CONTINUE WHEN v_query IS NULL;
        v_terms := v_terms || ('(' || v_query || ')');
        filter := filter - v_key;
        EXIT WHEN filter = '{}';
    END LOOP;
    RETURN (array_to_string(v_terms, ' & '), nullif(v_leads, '{}'),
        (v_exact AND cardinality(v_leads) = 1) IS TRUE, v_prefix, filter)::wi._facet_filter;
END
$$;
