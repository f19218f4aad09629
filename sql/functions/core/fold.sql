-- The form in which names are compared: what the tables' key columns hold.
CREATE FUNCTION wi._fold(name text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT lower(normalize(btrim(name), NFC) COLLATE wi.unicode)
$$;
