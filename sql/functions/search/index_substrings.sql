-- Builds the trigram index behind substring search, if pg_trgm is there or can be installed. Only
-- while there are no items: later it would block writes, and the owner may have dropped it.
CREATE FUNCTION wi._index_substrings() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF to_regclass($name$wi.work_item_descriptions_substrings$name$) IS NOT NULL
        OR EXISTS (SELECT FROM wi.work_item_descriptions d)
        OR EXISTS (SELECT FROM wi.adoption a WHERE a.postponed_index IS NOT NULL)
    THEN
        RETURN;
    END IF;
    BEGIN
        CREATE EXTENSION IF NOT EXISTS pg_trgm SCHEMA public;
        EXECUTE format($sql$
            CREATE INDEX work_item_descriptions_substrings ON wi.work_item_descriptions USING gin
                ((title || E'\n' || coalesce(description, '')) COLLATE wi.unicode
                    %s.gin_trgm_ops)$sql$,
            (SELECT e.extnamespace::regnamespace FROM pg_catalog.pg_extension e
                WHERE e.extname = 'pg_trgm'));
    EXCEPTION
        WHEN insufficient_privilege OR undefined_file OR feature_not_supported
            OR invalid_schema_name OR duplicate_function OR unique_violation
    THEN
        RAISE NOTICE 'substring search will work without an index: %', SQLERRM;
    END;
END
$$;
