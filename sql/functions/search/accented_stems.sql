-- Stemmers know endings by their accents: "modifiée" becomes "modifi", but "modifiee" does not. So
-- a word with accents has two stems, both stored without any: that of the bare word, which finds it
-- however it is typed, and that of the word as written, which finds its other forms.

CREATE FUNCTION wi._accented_word() RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT '(?:[0-9A-Za-z]*[\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u1e00-\u1eff]'
        '|[0-9A-Za-z]+[\u0300-\u036f])'
        '[0-9A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0300-\u036f\u1e00-\u1eff]*'
$$;

-- The stems of a text's accented words as written. NULL if it has no such word; empty if all are
-- stop words.
CREATE FUNCTION wi._accented_stems(value text) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_words text[];
    v_stems text[] := '{}'::text[];
BEGIN
    IF value !~ wi._accented_word() THEN
        RETURN NULL;
    END IF;
    v_words := ARRAY(
        SELECT lower(normalize(left(word[1], 255), NFC) COLLATE wi.unicode)
        FROM regexp_matches(value, wi._accented_word(), 'g') word);
    -- In parts, since a tsvector holds 1 MB.
    FOR v_first IN 1..cardinality(v_words) BY 500 LOOP
        v_stems := v_stems || tsvector_to_array(to_tsvector('wi.search'::regconfig,
            array_to_string(v_words[v_first:v_first + 499], ' ')));
    END LOOP;
    RETURN array_remove(string_to_array(wi._search_text(array_to_string(v_stems, ' ')), ' '), '');
END
$$;
