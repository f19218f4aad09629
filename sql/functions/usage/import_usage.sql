CREATE FUNCTION wi.import_usage(
    actor bigint,
    event text,
    day date,
    sketch jsonb,
    namespace_id bigint DEFAULT NULL,
    type text DEFAULT NULL
) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_users wi._sketch := wi._sketch_from_json(sketch);
    v_type text := wi._usage_type(type);
    v_kept_from date;
    v_event text;
    v_root bigint;
BEGIN
    PERFORM wi._check_usage_day(day);
    PERFORM wi._require_system(actor, 'import usage sketches');
    v_kept_from := (wi._lock_usage()).kept_from;
    v_event := (wi._usage_counter(event, 'event')).name;
    v_root := wi._usage_root(namespace_id);
    IF day < v_kept_from THEN
        PERFORM wi._fail('invalid_argument',
            format('the day %s has expired: usage is kept from %s',
                wi._iso_day(day), wi._iso_day(v_kept_from)),
            'Lengthen the retention with set_usage_retention() first.');
    END IF;

    PERFORM wi._add_to_leaf(0, v_event, day, v_type, v_users);
    IF v_root <> 0 THEN
        PERFORM wi._add_to_leaf(v_root, v_event, day, v_type, v_users);
    END IF;
END
$$;

COMMENT ON FUNCTION wi.import_usage(bigint, text, date, jsonb, bigint, text) IS
'Adds the users of an exported sketch to an event on one day, as if track had been called for '
'each. Repeating it changes nothing. System actor only.';
