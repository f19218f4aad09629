-- Brings the manifest up to date after a deploy step. `before` is wi._catalog() from before the
-- step, and `checksums` names the code that it wrote. Only what the step touched is recorded, so
-- that an upgrade neither hides older drift nor claims objects that a user added. An empty
-- fingerprint in `before` says that the step made or removed that object.
CREATE FUNCTION wi._record_objects(before jsonb, checksums jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_now jsonb := wi._catalog();
    v_ours text[] := ARRAY(SELECT o.object FROM wi.schema_objects o);
    v_gone text[] := ARRAY(
        SELECT k FROM jsonb_object_keys(before) k WHERE NOT v_now ? k
        EXCEPT
        SELECT a ->> 'object' FROM jsonb_array_elements(wi._recall('aside')) a
        WHERE NOT (a -> 'is_ours')::boolean);
BEGIN
    DELETE FROM wi.schema_objects o WHERE o.object = ANY (v_gone);
    INSERT INTO wi.schema_objects (object, checksum, fingerprint)
    SELECT n.key, checksums ->> n.key, n.value
    FROM jsonb_each_text(v_now) n
    WHERE checksums ? n.key OR coalesce(before ->> n.key, '') = ''
       OR n.value <> before ->> n.key AND n.key = ANY (v_ours)
    ON CONFLICT (object) DO UPDATE
    SET checksum = excluded.checksum, fingerprint = excluded.fingerprint;
END
$$;
