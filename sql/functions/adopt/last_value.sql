-- An application may ask lastval() for the id that it has just inserted, and pywi's triggers draw
-- from sequences of their own. So they put it back, by way of a sequence that anyone may read.

CREATE FUNCTION wi._adopt_last_value() RETURNS bigint
LANGUAGE plpgsql AS $$
BEGIN
    RETURN lastval();
EXCEPTION WHEN object_not_in_prerequisite_state OR insufficient_privilege THEN
    RETURN NULL;
END
$$;

-- nextval makes it the session's last sequence; setval, whatever other sessions do, its value.
CREATE FUNCTION wi._adopt_set_last_value(value bigint) RETURNS void
LANGUAGE plpgsql STRICT AS $$
DECLARE
    v_sequence regclass := to_regclass(wi._adopt_name('last_value'));
BEGIN
    PERFORM nextval(v_sequence), setval(v_sequence, value);
END
$$;

CREATE FUNCTION wi._adopt_keep_last_value() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE UNLOGGED SEQUENCE %1$s MINVALUE -9223372036854775808 CYCLE; '
        'GRANT SELECT ON SEQUENCE %1$s TO PUBLIC', wi._adopt_name('last_value'));
END
$$;
