-- Adds the built-in definitions that are missing. An aggregate that the owner redefined is kept.
CREATE FUNCTION wi._seed_usage() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_counter record;
BEGIN
    INSERT INTO wi.usage_state DEFAULT VALUES ON CONFLICT DO NOTHING;
    FOR v_counter IN SELECT b.* FROM wi._built_in_usage b ORDER BY b.position LOOP
        CONTINUE WHEN EXISTS (SELECT FROM wi.usage_counters c WHERE c.name = v_counter.name);
        IF v_counter.members IS NULL THEN
            PERFORM wi.define_usage_event(wi.system_actor(), v_counter.name, v_counter.description);
        ELSE
            PERFORM wi.define_usage_aggregate(
                wi.system_actor(), v_counter.name, v_counter.members, v_counter.description);
        END IF;
        UPDATE wi.usage_counters c SET is_builtin = true WHERE c.name = v_counter.name;
    END LOOP;
END
$$;
