-- Names match without regard to letter case, whatever the database's own locale: "C" folds only
-- ASCII, and Turkish folds "I" to a dotless i. No index is ordered by this collation.
DO $$
BEGIN
    EXECUTE format($sql$CREATE COLLATION wi.unicode FROM pg_catalog.%I$sql$, (
        SELECT c.collname
        FROM unnest(ARRAY['pg_c_utf8', 'und-x-icu', 'C.utf8', 'en_US.utf8', 'en_US.UTF-8', 'C'])
            WITH ORDINALITY AS wanted (name, preference)
        JOIN pg_catalog.pg_collation c ON c.collname = wanted.name
        ORDER BY wanted.preference
        LIMIT 1));
END
$$;

CREATE TEXT SEARCH CONFIGURATION wi.search (COPY = pg_catalog.english);

-- The code compares these by their order.
CREATE TYPE wi.visibility AS ENUM ('private', 'internal', 'public');
CREATE TYPE wi.role AS ENUM ('guest', 'reporter', 'developer', 'maintainer', 'owner');
CREATE TYPE wi.state AS ENUM ('opened', 'closed');

COMMENT ON TYPE wi.visibility IS 'Who may read a namespace besides its members.';
COMMENT ON TYPE wi.role IS 'A member''s role, from the weakest to the strongest.';
COMMENT ON TYPE wi.state IS 'Whether a work item is open or closed.';

CREATE TYPE wi.violation AS (invariant text, subject_id bigint, detail text);

COMMENT ON TYPE wi.violation IS 'A broken invariant, and the namespace or item that breaks it.';
