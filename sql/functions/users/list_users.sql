CREATE TYPE wi.user_row AS (
    id bigint,
    username text,
    name text,
    external boolean,
    blocked boolean,
    created_at timestamptz,
    cursor text
);

COMMENT ON TYPE wi.user_row IS 'A user. Only the system actor and that user are told `external`.';

CREATE FUNCTION wi._user_row(actor bigint, account wi.users) RETURNS wi.user_row
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (account.id, account.username, account.name,
        CASE WHEN actor IN (account.id, wi.system_actor()) THEN account.external END,
        account.blocked, account.created_at, wi._cursor('users', account.key) COLLATE "default");
END
$$;

CREATE FUNCTION wi.list_users(
    actor bigint, search text DEFAULT NULL, page_size integer DEFAULT 100, after text DEFAULT NULL
) RETURNS SETOF wi.user_row
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_audience wi.visibility := wi._audience(actor);
    v_after text := wi._after_key('users', after);
    v_search text := coalesce(wi._fold(left(search, 1024)), '');
BEGIN
    PERFORM wi._check_page_size(page_size);
    RETURN QUERY
    SELECT r.*
    FROM (
        SELECT u AS account FROM wi.users u
        WHERE u.key > v_after AND (v_audience < 'public' OR u.id = actor)
            AND (strpos(u.key, v_search) > 0 OR strpos(wi._fold(u.name), v_search) > 0)
        ORDER BY u.key LIMIT page_size
    ) page, wi._user_row(actor, page.account) r
    ORDER BY (page.account).key;
END
$$;

COMMENT ON FUNCTION wi.list_users IS
    'Users by username; with search, those whose username or name contains it. Anonymous actors '
    'find nobody, and external users only themselves.';
