CREATE FUNCTION wi._reference(path text, iid bigint) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT path || '#' || iid::text $$;

CREATE FUNCTION wi.item_id(actor bigint, reference text) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_namespace_id bigint;
    v_iid bigint;
    v_id bigint;
    v_ids bigint[];
BEGIN
    IF reference ~ '^[^#]+#[0-9]{1,18}$' THEN
        v_namespace_id := wi._find_namespace(split_part(reference, '#', 1));
        v_iid := split_part(reference, '#', 2)::bigint;
        v_id := wi._item_numbered(v_namespace_id, v_iid);
        IF v_id IS NULL THEN
            SELECT r.work_item_id INTO v_id FROM wi.retired_numbers r
            WHERE r.namespace_id = v_namespace_id AND r.iid = v_iid;
        END IF;
    ELSIF reference ~ '^([^#]+#)?[A-Za-z][A-Za-z0-9_]*-[0-9]+$' THEN
        v_id := wi._find_alias(
            actor, substring(reference FROM '^(.*)#'), split_part(reference, '#', -1));
    ELSE
        PERFORM wi._bad_value('reference', to_jsonb(reference), 'like "acme/api#12" or "AB-12"');
    END IF;

    v_ids := wi._readable_ids(actor, wi._moved_along(v_id));
    IF v_ids = '{}' THEN
        PERFORM wi._item_not_found(wi._quote(reference));
    END IF;
    RETURN v_ids[cardinality(v_ids)];
END
$$;

COMMENT ON FUNCTION wi.item_id IS
    'The id of the item with a reference such as acme/api#12. References from before a move or a '
    'rename keep resolving, and moved_to_id is followed as far as the actor may read. An imported '
    'key resolves too: AB-12, or acme#AB-12 for the one in acme.';
