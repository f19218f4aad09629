-- The first and last statements of an upgrade's transaction.

CREATE FUNCTION wi._begin_upgrade() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_ours text[] := ARRAY(SELECT o.object FROM wi.schema_objects o);
BEGIN
    PERFORM wi._remember('ours', to_jsonb(v_ours));
    PERFORM wi._remember('catalog', wi._catalog());
    PERFORM wi._remember('aside', '[]');
    PERFORM wi._remember('grantees', to_jsonb(ARRAY(SELECT g FROM wi._grantees() g)));
END
$$;

CREATE FUNCTION wi._end_upgrade() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._put_back();
    PERFORM wi._grant(g.grantee, g.read_only, exactly => false)
    FROM jsonb_to_recordset(wi._recall('grantees')) g (grantee regrole, read_only boolean);
END
$$;
