CREATE FUNCTION wi.items_behind() RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT coalesce(sum(b.items_behind), 0) FROM wi.move_backlog b);
END
$$;

COMMENT ON FUNCTION wi.items_behind IS
    'How many items maintain has yet to rewrite after namespace moves: the total of the view '
    'move_backlog, for roles that may read no table.';
