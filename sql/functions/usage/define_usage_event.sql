-- Creates the counter or, if it is already of this kind, keeps it. Returns its stored name.
CREATE FUNCTION wi._define_usage_counter(actor bigint, name text, kind text, description text)
RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    v_name text COLLATE "C" := wi._fold(name);
    v_kind text;
BEGIN
    PERFORM wi._require_system(actor, 'define usage counters');
    IF v_name IS NULL OR v_name !~ '^[a-z0-9_][a-z0-9_.:-]{0,99}$' THEN
        PERFORM wi._bad_value('name', to_jsonb(name),
            '1 to 100 ASCII letters, digits and "_", with any of ".:-" after the first');
    END IF;
    PERFORM wi._text('description', to_jsonb(description), 1024);

    PERFORM wi._lock_usage();
    SELECT c.kind INTO v_kind FROM wi.usage_counters c WHERE c.name = v_name;
    IF NOT FOUND THEN
        INSERT INTO wi.usage_counters (name, kind, description) VALUES (v_name, kind, description);
    ELSIF v_kind <> kind THEN
        PERFORM wi._fail('already_exists',
            format('%s is already the name of an %s', wi._quote(name), v_kind));
    ELSIF description IS NOT NULL THEN
        UPDATE wi.usage_counters c SET description = _define_usage_counter.description
        WHERE c.name = v_name;
    END IF;
    RETURN v_name;
END
$$;

CREATE FUNCTION wi.define_usage_event(actor bigint, name text, description text DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_name text := wi._define_usage_counter(actor, name, 'event', description);
BEGIN
    INSERT INTO wi.usage_sources (name, event, all_types, exceptions)
    VALUES (v_name, v_name, true, '{}')
    ON CONFLICT DO NOTHING;
END
$$;

COMMENT ON FUNCTION wi.define_usage_event(bigint, text, text) IS
'Defines an event that track accepts. Repeating it changes only the description. '
'System actor only.';
