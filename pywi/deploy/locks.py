"""Which table locks a migration's statement needs."""

from pywi import DEFAULT_SCHEMA
from pywi.deploy.sources import Statement, strings

EXCLUSIVE = "ACCESS EXCLUSIVE"
MODES = ("ACCESS SHARE", "ROW EXCLUSIVE", "SHARE", "SHARE ROW EXCLUSIVE", EXCLUSIVE)

# Every call is made to lock this table first. While an upgrade holds it, calls wait with no other
# lock in hand, so the upgrade's further locks are free and no call is half way through old code.
GATE = "schema_versions"

_ON_THE_TARGET = {
    "CreateStmt": None,
    "IndexStmt": "SHARE",
    "InsertStmt": "ROW EXCLUSIVE",
    "UpdateStmt": "ROW EXCLUSIVE",
    "DeleteStmt": "ROW EXCLUSIVE",
}
_HARMLESS = ("CommentStmt", "CreateEnumStmt", "CompositeTypeStmt", "CreateSeqStmt", "DefineStmt")


def needed_by(statement: Statement) -> dict[str, str]:
    """Table names and lock modes, erring on the strong side."""
    node = statement.node
    locks: dict[str, str] = {}
    if statement.kind in _HARMLESS:
        return locks
    for table in statement.find("pktable"):
        merge(locks, {table["relname"]: "SHARE ROW EXCLUSIVE"})
    for parent in node.get("inhRelations", []):
        merge(locks, {parent["RangeVar"]["relname"]: EXCLUSIVE})
    if node.get("removeType") == "OBJECT_TABLE":
        merge(locks, {strings(o["List"]["items"])[-1]: EXCLUSIVE for o in node["objects"]})
    mode = _ON_THE_TARGET.get(statement.kind, EXCLUSIVE)
    if mode and node.get("relation", {}).get("schemaname") == DEFAULT_SCHEMA:
        merge(locks, {node["relation"]["relname"]: mode})
    if statement.kind not in _ON_THE_TARGET:
        merge(locks, {GATE: EXCLUSIVE})
    return locks


def merge(locks: dict[str, str], more: dict[str, str]) -> None:
    for table, mode in more.items():
        locks[table] = max(mode, locks.get(table, mode), key=MODES.index)
