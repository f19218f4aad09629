CREATE FUNCTION wi.delete_usage_definition(actor bigint, name text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_counter wi.usage_counters;
    v_user text;
BEGIN
    PERFORM wi._require_system(actor, 'delete usage counters');
    PERFORM wi._lock_usage();
    v_counter := wi._usage_counter(name);
    SELECT min(m.name) INTO v_user FROM wi.usage_members m WHERE m.member = v_counter.name;
    IF v_counter.is_builtin THEN
        PERFORM wi._fail('in_use', format('%s is built in and cannot be deleted', wi._quote(name)));
    ELSIF v_user IS NOT NULL THEN
        PERFORM wi._fail('in_use',
            format('%s is a member of the aggregate %s', wi._quote(name), wi._quote(v_user)),
            'Redefine or delete that aggregate first.');
    END IF;

    DELETE FROM wi.usage_events e WHERE e.event = v_counter.name;
    DELETE FROM wi.usage_sketches s WHERE s.name = v_counter.name;
    DELETE FROM wi.usage_counters c WHERE c.name = v_counter.name;
END
$$;

COMMENT ON FUNCTION wi.delete_usage_definition(bigint, text) IS
'Deletes an aggregate, or an event with everything recorded for it. Refuses a built-in one, and a '
'member of an aggregate. System actor only.';
