CREATE FUNCTION wi._adopt_users(ids bigint[]) RETURNS wi._adoption_pair[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        WITH given AS (
            SELECT l.*, coalesce(nullif(left(btrim(l.username), 200), ''), 'user-' || l.id) AS plain
            FROM wi._adopt_read(NULL::wi._legacy_users, 'users', '', ids) l
        ), named AS (
            SELECT g.*, g.plain || CASE
                WHEN coalesce(
                    (SELECT u.id FROM wi.users u WHERE u.key = wi._fold(g.plain) COLLATE "C"),
                    min(g.id) OVER (PARTITION BY wi._fold(g.plain))) <> g.id
                THEN '-' || g.id ELSE '' END AS free
            FROM given g
        )
        SELECT (k.id, 0,
            CASE WHEN n.id IS NOT NULL THEN jsonb_build_object('username', n.free, 'name', n.name,
                'external', n.external IS TRUE, 'blocked', n.blocked IS TRUE,
                'created_at', coalesce(n.created_at, 'epoch')) END,
            (SELECT to_jsonb(u) - '{id, key}'::text[] FROM wi.users u WHERE u.id = k.id), NULL,
            wi._adopt_problem(n.id IS NOT NULL AND n.free IS DISTINCT FROM n.username, 'username',
                wi._quote(n.username) || ' is blank or taken', 'named ' || n.free)
        )::wi._adoption_pair
        FROM unnest(ids) k (id) LEFT JOIN named n ON n.id = k.id);
END
$$;

CREATE FUNCTION wi._adopt_write_users(pairs wi._adoption_pair[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    -- Hidden assignees, and authors that no legacy foreign key clears, have to follow.
    PERFORM wi._adopt_items_later('items', wi._items_of_user(p.id)),
        wi.delete_user(wi.system_actor(), p.id)
    FROM unnest(pairs) p WHERE p.wanted IS NULL;
    INSERT INTO wi.users (id, username, name, external, blocked, created_at)
    SELECT p.id, w.username, w.name, w.external, w.blocked, w.created_at
    FROM unnest(pairs) p, jsonb_populate_record(NULL::wi._legacy_users, p.wanted) w
    WHERE p.wanted IS NOT NULL
    ON CONFLICT (id) DO UPDATE SET username = excluded.username, name = excluded.name,
        external = excluded.external, blocked = excluded.blocked, created_at = excluded.created_at;
END
$$;

-- All memberships of the users. Of two in one namespace the higher holds, until its own expiry.
CREATE FUNCTION wi._adopt_members(ids bigint[]) RETURNS wi._adoption_pair[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        WITH given AS (
            SELECT DISTINCT ON (l.user_id, l.namespace_id) l.user_id, l.namespace_id,
                jsonb_build_object('role', l.role,
                    'expires_at', coalesce(l.expires_at, 'infinity')) AS wanted,
                count(*) OVER (PARTITION BY l.user_id, l.namespace_id) AS copies,
                (SELECT true FROM wi.users u WHERE u.id = l.user_id)
                    AND (SELECT true FROM wi.namespaces n WHERE n.id = l.namespace_id) AS placed,
                (SELECT true FROM wi.adoption_problems p
                    WHERE (p.kind, p.source, p.id, p.other_id, p.rule)
                        = ('namespaces', '', l.namespace_id, 0, 'sealed')) AS sealed
            FROM wi._adopt_read(NULL::wi._legacy_members, 'members', '', ids) l
            ORDER BY l.user_id, l.namespace_id,
                array_position(enum_range(NULL::wi.role)::text[], l.role) DESC NULLS LAST,
                l.expires_at DESC
        )
        SELECT (user_id, coalesce(namespace_id, 0),
            CASE WHEN g.placed AND g.sealed IS NULL THEN g.wanted END,
            to_jsonb(m) - '{user_id, namespace_id}'::text[], NULL,
            wi._adopt_problem(g.copies > 0 AND g.placed IS NULL, 'orphan',
                    'its user or namespace does not exist', 'left out')
                || wi._adopt_problem(g.sealed, 'sealed', 'its namespace is sealed', 'left out')
                || wi._adopt_problem(g.copies > 1, 'duplicate',
                    'the user is a member more than once', 'kept the highest role')
        )::wi._adoption_pair
        FROM given g
        FULL JOIN (SELECT m.* FROM wi.members m WHERE m.user_id = ANY (ids)) m
            USING (user_id, namespace_id));
END
$$;

CREATE FUNCTION wi._adopt_write_members(pairs wi._adoption_pair[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM wi.members m USING unnest(pairs) p
    WHERE p.wanted IS NULL AND m.user_id = p.id AND m.namespace_id = p.other_id;
    INSERT INTO wi.members (user_id, namespace_id, role, expires_at)
    SELECT p.id, p.other_id, w.role, w.expires_at
    FROM unnest(pairs) p, jsonb_populate_record(NULL::wi.members, p.wanted) w
    WHERE p.wanted IS NOT NULL
    ON CONFLICT (user_id, namespace_id)
    DO UPDATE SET role = excluded.role, expires_at = excluded.expires_at;
END
$$;
