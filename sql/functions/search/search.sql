-- A search as an index can serve it, and as SQL on a description `d` for what the index cannot
-- decide. ranked_words is what relevance counts.
CREATE TYPE wi._search AS (words tsquery, ranked_words tsquery, condition text);

-- A NULL query asks for nothing.
CREATE FUNCTION wi._both_queries(one tsquery, other tsquery) RETURNS tsquery
LANGUAGE sql IMMUTABLE AS $$ SELECT coalesce(one && other, one, other) $$;

-- The words that a folded term needs in the vector. Stop words need none, so it can be empty.
CREATE FUNCTION wi._term_query(folded text) RETURNS tsquery
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_needed text[] := tsvector_to_array(to_tsvector('wi.search'::regconfig,
        regexp_replace(folded, '[' || wi._paired_characters() || ']+', ' ', 'g')));
    v_sql text;
    v_lexeme text;
    v_run text[];
BEGIN
    FOREACH v_lexeme IN ARRAY v_needed LOOP
        v_sql := concat_ws(' & ', v_sql, array_to_tsvector(ARRAY[v_lexeme])::text);
    END LOOP;
    IF octet_length(folded) > length(folded) THEN
        FOR v_run IN SELECT regexp_matches(folded, '[' || wi._paired_characters() || ']+', 'g') LOOP
            v_sql := concat_ws(' & ', v_sql, CASE WHEN length(v_run[1]) = 1 THEN v_run[1] || ':*'
                ELSE array_to_string(trim_array(wi._character_pairs(v_run[1]), 1), ' & ') END);
        END LOOP;
    END IF;
    RETURN v_sql::tsquery;
END
$$;

-- Widens `words`, a term's bare stems, to the stems of the term as written. NULL for a stop word.
CREATE FUNCTION wi._or_as_written(words tsquery, term text) RETURNS tsquery
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_written tsquery :=
        wi._term_query(wi._search_text(regexp_replace(term, wi._accented_word(), ' ', 'g')));
    v_stem text;
BEGIN
    FOREACH v_stem IN ARRAY wi._accented_stems(term) LOOP
        v_written := concat_ws(' & ', v_written, array_to_tsvector(ARRAY[v_stem]))::tsquery;
    END LOOP;
    RETURN CASE WHEN v_written = words THEN words ELSE words || v_written END;
END
$$;

-- The vector holds stems, so a word that starts with "configurat" is stored as "configur". This
-- admits every stem that such a word can have; the text is then checked. A stem can also end in a
-- letter that the word lacks there: "making" is "make", "copying" "copi", "visibility" "visibl".
CREATE FUNCTION wi._prefix_query(word text) RETURNS tsquery
LANGUAGE sql STABLE AS $$
    SELECT string_agg(stems.lexeme, ' | ')::tsquery
    FROM (
        SELECT array_to_tsvector(ARRAY[word])::text || ':*'
        UNION
        SELECT array_to_tsvector(ARRAY[left(word, n)])::text
        FROM generate_series(greatest(2, length(word) - 10), length(word) - 1) n
        UNION
        SELECT array_to_tsvector(ARRAY[left(word, n) || changed.ending])::text
        FROM generate_series(greatest(1, length(word) - 10), length(word) - 1) n
        JOIN (VALUES ('i', 'e'), ('i', 'l'), ('y', 'i'), ('y', 'ie'), ('i', 'y'), ('a', 'e'))
            changed (letter, ending) ON substr(word, n + 1, 1) = changed.letter
        UNION
        SELECT array_to_tsvector(ARRAY[stem])::text
        FROM unnest(tsvector_to_array(to_tsvector('wi.search'::regconfig, word))) stem
    ) stems (lexeme)
$$;

-- Finds the words next to each other, whatever punctuation is between. Paired characters are not
-- spaced into words, so they need no boundary and are one to their neighbours.
CREATE FUNCTION wi._words_pattern(words text[], prefix boolean) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT concat(
        CASE WHEN words[1] !~ ('^' || c.paired) THEN format('(?:\m|(?<=%s))', c.paired) END,
        array_to_string(words, '\W+'),
        CASE WHEN NOT prefix AND words[cardinality(words)] !~ (c.paired || '$')
            THEN format('(?:\M|(?=%s))', c.paired) END)
    FROM (SELECT '[' || wi._paired_characters() || ']') c (paired)
$$;

-- One word, prefix or phrase. `condition` is NULL if `words` decides alone, and all is NULL for a
-- term with no letter or digit. A term of stop words has a condition only.
CREATE FUNCTION wi._search_term(term text, phrase boolean, title_only boolean) RETURNS wi._search
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_folded text := wi._search_text(term);
    v_paired text := '[' || wi._paired_characters() || ']';
    v_prefix boolean := NOT phrase AND right(term, 1) = '*';
    -- All that is left can stand in a pattern as it is.
    v_words text[] := string_to_array(btrim(
        regexp_replace(v_folded, '[\u0001-\u002f\u003a-\u0060\u007b-\u007f]+', ' ', 'g')), ' ');
    v_last text := v_words[cardinality(v_words)];
    v_term wi._search;
    -- "PROJ-123" and "1.2.3" name one thing, which their parts in other places do not.
    v_joined boolean := cardinality(v_words) > 1 AND v_folded ~ '[0-9]' AND v_folded !~ v_paired;
    v_patterns text[];
BEGIN
    IF v_last IS NULL THEN
        RETURN v_term;
    END IF;
    IF v_prefix THEN
        -- Paired characters match as a prefix anyway, so the star is for what follows them.
        v_last := regexp_replace(v_last, '^.*' || v_paired, '');
        v_prefix := octet_length(v_last) BETWEEN 1 AND 999;
    END IF;
    IF v_prefix THEN
        v_term.words := wi._term_query(left(array_to_string(v_words, ' '), -length(v_last)));
        v_term.ranked_words := wi._both_queries(v_term.words, wi._prefix_query(v_last));
        -- "down*" must find "down", which no vector holds.
        IF wi._term_query(v_last) IS NOT NULL THEN
            v_term.words := v_term.ranked_words;
        END IF;
        v_patterns := ARRAY[wi._words_pattern(ARRAY[v_last], true)];
    ELSE
        v_term.words := wi._term_query(array_to_string(v_words, ' '));
        IF octet_length(term) > length(term) AND NOT phrase AND term ~ wi._accented_word() THEN
            v_term.words := wi._or_as_written(v_term.words, term);
        END IF;
        v_term.ranked_words := v_term.words;
    END IF;
    IF phrase OR v_joined OR v_term.ranked_words IS NULL THEN
        v_patterns := ARRAY[wi._words_pattern(v_words, v_prefix)];
    ELSIF octet_length(v_folded) > length(v_folded) THEN
        -- Pairs can all occur in a text that does not hold the run.
        v_patterns := v_patterns
            || ARRAY(SELECT DISTINCT m[1] FROM regexp_matches(v_folded, v_paired || '{3,}', 'g') m);
    END IF;

    -- The text as written is tried first, since folding it costs more than matching.
    IF v_patterns <> '{}' THEN
        SELECT string_agg(format(
            CASE WHEN title_only THEN $sql$wi._search_text(d.title) COLLATE wi.unicode ~ %1$L$sql$
            ELSE $sql$(d.title COLLATE wi.unicode ~ %1$L OR d.description COLLATE wi.unicode ~ %1$L
                OR wi._search_text(d.title) COLLATE wi.unicode ~ %1$L
                OR wi._search_text(d.description) COLLATE wi.unicode ~ %1$L)$sql$ END, p), ' AND ')
        INTO v_term.condition FROM unnest(v_patterns) p;
    END IF;
    IF title_only AND v_term.words IS NOT NULL THEN
        v_term.condition := concat_ws(' AND ',
            format($sql$ts_filter(d.search_vector, '{a}') @@ %L$sql$, v_term.words),
            v_term.condition);
    END IF;
    RETURN v_term;
END
$$;

-- Every term must match, and none that has one "-" before it: "--force" is a word.
CREATE FUNCTION wi._word_search(query text, title_only boolean) RETURNS wi._search
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_search wi._search;
    v_term wi._search;
    v_parts text[];
    v_stop_words text;
    v_terms integer := 0;
BEGIN
    FOR v_parts IN
        SELECT regexp_matches(translate(query, E'\u201c\u201d\u201e\u3000\u00a0', '"""  '),
            '(-?)(?:"([^"]*)"?|([^\s"]+))', 'g')
    LOOP
        v_term :=
            wi._search_term(coalesce(v_parts[2], v_parts[3]), v_parts[2] IS NOT NULL, title_only);
        CONTINUE WHEN v_term IS NULL;
        v_terms := v_terms + 1;
        IF v_terms > 32 THEN
            PERFORM wi._fail('limit_exceeded', 'search has more than 32 terms');
        ELSIF v_parts[1] = '-' AND (v_parts[3] LIKE '-%') IS NOT TRUE THEN
            v_search.condition := concat_ws(' AND ', v_search.condition, format('(%s) IS NOT TRUE',
                concat_ws(' AND ', 'd.search_vector @@ ' || quote_literal(v_term.words),
                    v_term.condition)));
        ELSIF v_term.ranked_words IS NULL AND v_parts[2] IS NULL THEN
            v_stop_words := concat_ws(' AND ', v_stop_words, v_term.condition);
        ELSE
            v_search.words := wi._both_queries(v_search.words, v_term.words);
            v_search.ranked_words := coalesce(v_search.ranked_words || v_term.ranked_words,
                v_search.ranked_words, v_term.ranked_words);
            v_search.condition :=
                nullif(concat_ws(' AND ', v_search.condition, v_term.condition), '');
        END IF;
    END LOOP;

    -- Stop words count only when there is nothing else, and punctuation alone finds nothing.
    IF v_search.ranked_words IS NULL THEN
        v_search.condition := concat_ws(' AND ', v_search.condition, v_stop_words,
            (v_terms > 0 OR query ~ '^\s*$')::text);
        v_search.ranked_words := '_'::tsquery;
    END IF;
    RETURN v_search;
END
$$;

-- Reads a filter's search, substring and search_in.
CREATE FUNCTION wi._search(filter jsonb) RETURNS wi._search
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_title_only boolean :=
        wi._choice('search_in', filter -> 'search_in', '{all, title}') = 'title' IS TRUE;
    v_search wi._search;
    v_pattern text;
BEGIN
    IF filter ? 'search' THEN
        v_search := wi._word_search(
            wi._required('search', wi._text('search', filter -> 'search', 4096)), v_title_only);
    END IF;
    IF filter ? 'substring' THEN
        v_pattern := '%' || regexp_replace(
            wi._required('substring', wi._text('substring', filter -> 'substring', 4096)),
            '[%_\\]', '\\\&', 'g') || '%';
        -- The first expression is the trigram index's. The second keeps a match within one text.
        v_search.condition := concat_ws(' AND ', v_search.condition, format(
            $sql$(d.title || E'\n' || coalesce(d.description, '')) COLLATE wi.unicode
                ILIKE %1$L$sql$
            || CASE WHEN v_title_only THEN $sql$ AND d.title COLLATE wi.unicode ILIKE %1$L$sql$
                WHEN strpos(v_pattern, E'\n') > 0 THEN $sql$
                AND (d.title COLLATE wi.unicode ILIKE %1$L
                    OR d.description COLLATE wi.unicode ILIKE %1$L)$sql$ ELSE '' END, v_pattern));
    END IF;
    RETURN v_search;
END
$$;
