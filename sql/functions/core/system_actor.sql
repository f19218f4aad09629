CREATE FUNCTION wi.system_actor() RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT -1::bigint $$;

COMMENT ON FUNCTION wi.system_actor IS 'The actor that may do anything.';
