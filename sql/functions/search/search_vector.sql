-- Removes accents, invisible characters, and the signs that normalizing would make letters ("TM").
-- Cyrillic short i is a letter of its own, which the stemmers need.
CREATE FUNCTION wi._without_marks(value text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT regexp_replace(replace(replace(value, E'и\u0306', 'й'), E'И\u0306', 'й'),
        '[\u00ad\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u1ab0-\u1aff'
        '\u1dc0-\u1dff\u2060\u20d0-\u20ff\u2120\u2122\ufe00-\ufe0f\ufe20-\ufe2f\ufeff]+', '', 'g')
$$;

-- Text as search compares it: lower case, without accents or width variants, and with the
-- punctuation that would glue words together ("PROJ-123", "app/models", "<div>") made spaces.
CREATE FUNCTION wi._search_text(value text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    v_pair text[];
BEGIN
    IF octet_length(value) > length(value) THEN
        -- Marks also go before normalizing, which is quadratic in a run of them.
        value := normalize(wi._without_marks(value), NFKD);
        value := lower(normalize(wi._without_marks(value), NFC) COLLATE wi.unicode);
        -- In a database with the C locale, the parser takes all of these for letters.
        value := regexp_replace(value,
            '[\u0080-\u00bf\u00d7\u00f7\u055b-\u055f\u0589\u05be\u060c\u061b\u061f\u066a-\u066d'
            '\u06d4\u0964\u0965\u1361-\u1368\u2000-\u2bff\u2e00-\u2e7f\u3000-\u3004\u3008-\u3020'
            '\u3030\u30fb\ufffc\ufffd\U0001f000-\U0001faff]+', ' ', 'g');
        IF value ~ '[ßæœøłđðıς]' THEN
            FOREACH v_pair SLICE 1 IN ARRAY
                '{{ß,ss},{æ,ae},{œ,oe},{ø,o},{ł,l},{đ,d},{ð,d},{ı,i},{ς,σ}}'::text[]
            LOOP
                value := replace(value, v_pair[1], v_pair[2]);
            END LOOP;
        END IF;
    END IF;
    RETURN regexp_replace(lower(value COLLATE "C"), '[-+./:@<>&~_\\]+', ' ', 'g');
END
$$;

-- The scripts whose words are found as character pairs: Thai, Lao, Myanmar, Khmer, Han, kana and
-- Hangul. For a bracket expression.
CREATE FUNCTION wi._paired_characters() RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT '\u0e01-\u0eff\u1000-\u109f\u1100-\u11ff\u1780-\u17ff\u3005-\u3007\u3040-\u30ff'
        '\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U000323af'
$$;

-- Each character of a run with the one after it, and the last alone. A single character is then
-- found as a prefix. The runs are the parts of the text between its other characters.
CREATE FUNCTION wi._character_pairs(folded text) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    v_characters text[] := string_to_array(
        regexp_replace(folded, '[^' || wi._paired_characters() || ']+', ' ', 'g'), NULL);
BEGIN
    RETURN ARRAY(
        SELECT rtrim(concat(c.this, c.next))
        FROM unnest(v_characters, v_characters[2:]) c (this, next)
        WHERE c.this <> ' ');
END
$$;

CREATE FUNCTION wi._lexemes(folded text) RETURNS tsvector
LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    IF octet_length(folded) = length(folded)
        OR folded !~ ('[' || wi._paired_characters() || ']')
    THEN
        RETURN to_tsvector('wi.search'::regconfig, folded);
    END IF;
    RETURN to_tsvector('wi.search'::regconfig,
            regexp_replace(folded, '[' || wi._paired_characters() || ']+', ' ', 'g'))
        || (array_to_string(wi._character_pairs(folded), ':1 ') || ':1')::tsvector;
END
$$;

-- A tsvector holds 1 MB. A long text is therefore read in parts and indexed without positions, and
-- if its distinct words alone are more than 950,000 bytes, the last to appear are left out.
CREATE FUNCTION wi._long_lexemes(folded text, more_stems text[]) RETURNS tsvector
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN array_to_tsvector(ARRAY(
        WITH words AS (
            SELECT w.place, left(w.word, 20000) AS word,
                sum(least(length(w.word), 20000) + 1) OVER (ORDER BY w.place) / 20000 AS part
            FROM regexp_split_to_table(
                regexp_replace(folded, '[' || wi._paired_characters() || ']+', ' ', 'g'),
                '[[:space:][:punct:]]+') WITH ORDINALITY AS w (word, place)
        ), lexemes AS (
            SELECT unnest(tsvector_to_array(wi._lexemes(string_agg(words.word, ' ')))) AS lexeme,
                words.part AS place
            FROM words GROUP BY words.part
            UNION ALL
            SELECT p.pair, p.place / 20000
            FROM unnest(wi._character_pairs(folded)) WITH ORDINALITY AS p (pair, place)
            UNION ALL
            SELECT unnest(more_stems), length(folded)
        ), sized AS (
            SELECT lexemes.lexeme,
                sum(octet_length(lexemes.lexeme))
                    OVER (ORDER BY min(lexemes.place), lexemes.lexeme COLLATE "C") AS bytes
            FROM lexemes GROUP BY lexemes.lexeme
        )
        SELECT sized.lexeme FROM sized WHERE sized.bytes <= 950000));
END
$$;

CREATE FUNCTION wi._text_lexemes(value text) RETURNS tsvector
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_folded text := wi._search_text(value);
    v_stems text[] := CASE WHEN octet_length(value) > length(value)
        THEN wi._accented_stems(value) END;
    v_lexemes tsvector;
BEGIN
    IF octet_length(v_folded) > 100000 THEN
        RETURN wi._long_lexemes(v_folded, v_stems);
    ELSIF v_stems IS NULL THEN
        RETURN wi._lexemes(v_folded);
    END IF;
    v_lexemes := wi._lexemes(v_folded);
    -- A lexeme needs a position to have a weight.
    RETURN v_lexemes || array_to_string(ARRAY(
        SELECT array_to_tsvector(ARRAY[stem])::text || ':1'
        FROM unnest(ts_delete(array_to_tsvector(v_stems), tsvector_to_array(v_lexemes))) s (stem)
    ), ' ')::tsvector;
END
$$;

CREATE FUNCTION wi._search_vector(title text, description text) RETURNS tsvector
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN setweight(wi._text_lexemes(title), 'A') || wi._text_lexemes(coalesce(description, ''));
END
$$;
