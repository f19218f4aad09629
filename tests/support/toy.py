"""A small made-up engine and its made-up next versions, for tests of upgrades."""

from pywi.deploy.plan import Plan
from tests.support.releases import SKELETON, release

SCHEMA = "Toy-1"
ONE = {
    "migrations/0001_a.sql": """
        CREATE TABLE wi.things (id int PRIMARY KEY, size int, old text);""",
    "functions/add.sql": """
        CREATE FUNCTION wi.add(id int) RETURNS int LANGUAGE plpgsql AS $$
        BEGIN
            INSERT INTO wi.things (id, size) VALUES (add.id, 1);
            RETURN wi._double(id);
        END $$;
        COMMENT ON FUNCTION wi.add IS 'Adds.';""",
    "functions/double.sql": """
        CREATE FUNCTION wi._double(n int) RETURNS int LANGUAGE plpgsql
        AS $$ BEGIN RETURN 2 * n; END $$;""",
    "functions/total.sql": """
        CREATE FUNCTION wi.total() RETURNS bigint LANGUAGE sql STABLE
        AS $$ SELECT sum(size) FROM wi.things $$;""",
    "functions/largest.sql": """
        CREATE FUNCTION wi.largest() RETURNS SETOF wi.sizes LANGUAGE sql STABLE
        AS $$ SELECT * FROM wi.sizes $$;""",
    "views/sizes.sql": "CREATE VIEW wi.sizes AS SELECT id, size, old FROM wi.things;",
    "views/everything.sql": "CREATE VIEW wi.everything AS SELECT * FROM wi.things;",
    "triggers/things.sql": """
        CREATE FUNCTION wi._fire() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$;
        CREATE TRIGGER fire BEFORE UPDATE OF size ON wi.things
        FOR EACH ROW EXECUTE FUNCTION wi._fire();""",
}
NEW_COLUMN = {"migrations/0002_b.sql": "ALTER TABLE wi.things ADD color text"}
NO_HELPER = {
    "functions/add.sql": ONE["functions/add.sql"].replace("wi._double(id)", "id + id"),
    "functions/double.sql": None,
}
NEW_ARGUMENT = {
    "functions/total.sql": ONE["functions/total.sql"].replace("total()", "total(a int DEFAULT 0)")
}
LOST_COLUMN = {
    "migrations/0002_b.sql": "ALTER TABLE wi.things DROP old, ALTER size TYPE bigint",
    "views/sizes.sql": "CREATE VIEW wi.sizes AS SELECT id, size FROM wi.things;",
    "functions/total.sql": ONE["functions/total.sql"].replace("sum(size)", "sum(size)::bigint"),
}
ONLINE = NEW_COLUMN | {
    "migrations/0003_c.sql": "ALTER TABLE wi.things ADD CONSTRAINT small CHECK (size < 9)"
    " NOT VALID",
    "migrations/0004_d.online.sql": """
        UPDATE wi.things SET color = 'red'
        WHERE id IN (SELECT id FROM wi.things WHERE color IS NULL LIMIT 2);
        CREATE INDEX CONCURRENTLY things_color ON wi.things (color);
        ALTER TABLE wi.things VALIDATE CONSTRAINT small;""",
}
NEXT_VERSIONS = {
    "a new column": NEW_COLUMN,
    "obsolete code": NO_HELPER | {"triggers/things.sql": None, "views/everything.sql": None},
    "a defaulted argument": NEW_ARGUMENT,
    "a dropped and a retyped column": LOST_COLUMN,
    "online work": ONLINE,
    "online work that a migration needs": ONLINE
    | {"migrations/0005_e.sql": "ALTER TABLE wi.things ALTER color SET NOT NULL"},
    "a changed trigger, result and comment": {
        "triggers/things.sql": ONE["triggers/things.sql"].replace("OF size", ""),
        "functions/total.sql": ONE["functions/total.sql"].replace("bigint", "numeric"),
        "functions/add.sql": ONE["functions/add.sql"].split("COMMENT")[0],
    },
}


def plan(files=None, version=None):
    version = version or ("2" if files else "1")
    return Plan(SCHEMA, release=release(version, ONE | (files or {}), only=SKELETON))
