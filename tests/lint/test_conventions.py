"""Rules about the SQL sources that PostgreSQL itself would not enforce."""

import re

from pywi.deploy.names import all_words, mentions
from pywi.deploy.plan import current_release


def statements():
    release = current_release()
    yield from (s for migration in release.migrations for s in migration.statements)
    yield from (code.source for code in release.code)
    yield from release.seeds


def test_no_object_is_named_in_a_string_that_renaming_the_schema_would_miss():
    missed = [
        f"{statement.origin}: {word}"
        for statement in statements()
        if statement.kind != "CommentStmt"
        for word in all_words(statement.text)
        if re.match(r"'wi\.\w+'$|'.*\b(FROM|JOIN|INTO|UPDATE|TABLE|SELECT|ON) wi\.", word, re.S)
        and f"{word}::reg" not in statement.text
    ]
    assert missed == []


def test_every_public_function_and_view_has_a_comment():
    public = [c for c in current_release().code if c.kind != "trigger" and c.name[0] != "_"]
    assert [code.key for code in public if not code.comments] == []


def test_a_public_function_that_runs_with_the_callers_rights_uses_nothing_internal():
    leaning = [
        f"{code.key} uses {mention.name}"
        for code in current_release().code
        if code.kind == "function" and code.name[0] != "_" and "SECURITY DEFINER" not in code.create
        for mention in mentions(code.create)
        if mention.name.startswith("_")
    ]
    assert leaning == []


def test_no_trigger_on_a_table_assigns_to_its_whole_row():
    # On Citus that swaps the shard's row type for the table's, which cached plans then refuse.
    code = current_release().code
    on_tables = {m.name for c in code if c.kind == "trigger" for m in mentions(c.create)}
    assigns = re.compile(r"\b(NEW|OLD) :=|\bINTO (NEW|OLD)\b(?!\.)")
    assert [c.key for c in code if c.name in on_tables and assigns.search(c.create)] == []
