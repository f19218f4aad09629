-- A user's rank (1 to 31, each half as likely as the last) << 20 | bucket << 4 | 4 spare bits,
-- which keep small counts exact.
--
-- The id goes in as the seed, where all 64 bits are mixed: hashint8extended first folds its value
-- to 32 bits, so that (a << 32 | b) and (b << 32 | a) would be one user. PostgreSQL cannot change
-- this function, because hash partitions on disk depend on it.
CREATE FUNCTION wi._usage_token(user_id bigint) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (position(B'1' IN (hashint4extended(0, user_id) | 1)::bit(31)) << 20)
        | ((((hashint4extended(0, user_id) >> 32) & 4294967295) * 1024000) >> 32)::integer
$$;
