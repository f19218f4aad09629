"""Rewrites a release to run beside its shards on a Citus worker.

Citus plans every statement on a distributed table, takes far longer over it than PostgreSQL does,
and refuses or mishandles much of what PL/pgSQL code does with rows. All of one install's shards are
on one worker, though, and keep their names when they move. So the code is made to name the shards,
which the worker's own planner serves, and each public function becomes a forwarder that has Citus
run the real one wherever the shards are.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pglast import parse_sql
from pglast.keywords import RESERVED_KEYWORDS, TYPE_FUNC_NAME_KEYWORDS

from pywi import DEFAULT_SCHEMA
from pywi.deploy.code import Code
from pywi.deploy.names import all_words, body_of, mentions, tokens
from pywi.deploy.plan import Release
from pywi.deploy.sources import Statement

# A shard's name is known only once its table exists, so the installer fills it in.
SHARD = re.compile(r"\b(\w+)__shard\b")
LOCAL = "_local_"
# Exactly one row, on the install's worker.
BESIDE_THE_SHARDS = "wi.schema_versions anchor"
_ONE_ROW = "WHERE anchor.id = 1"
# Citus holds writers back at the end of a move, but only those that it sees writing.
_ANNOUNCE_WRITE = "DELETE FROM wi.schema_versions anchor WHERE anchor.id = 0;"

_BEFORE_A_TABLE = {"", "FROM", "JOIN", "INTO", "UPDATE", "USING", "ONLY", "TABLE", ","}
_BEFORE_A_VALUE = {"(", ",", "[", "||", "SELECT", "RETURNING", "THEN", "ELSE"}
_BETWEEN_QUERIES = {";", "UNION", "EXCEPT", "INTERSECT", "LOOP", "BEGIN"}
_NO_ALIAS = RESERVED_KEYWORDS | TYPE_FUNC_NAME_KEYWORDS | {"set", "loop"}
Edit = tuple[int, int, str]


def beside_shards(release: Release) -> Release:
    rewriter = _Rewriter(release)
    objects = list(_id_triggers(release))
    for code in release.code:
        if code.is_deploy_helper or _runs_ddl(code):
            objects.append(code)
        elif code.name in rewriter.forwarded and code.kind == "function":
            local = rewriter.function(code)
            objects += [
                replace(code, key=f"function {LOCAL}{code.name}", create=local, comments=[]),
                replace(code, create=_forwarder(code)),
            ]
        elif code.kind == "function":
            objects.append(replace(code, create=rewriter.function(code)))
        elif code.kind == "view":
            objects.append(replace(code, create=rewriter.calls(code.create)))
        else:
            objects.append(code)
    seeds = [_seed(seed, release) for seed in release.seeds]
    return replace(release, code=objects, seeds=seeds)


class _Rewriter:
    def __init__(self, release: Release) -> None:
        self.tables = release.tables
        self.forwarded = {
            code.name
            for code in release.code
            if code.kind == "function"
            and code.name[0] != "_"
            and "SECURITY DEFINER" in code.create
            and not _runs_ddl(code)
        }
        self.transition_tables = {
            table["name"]
            for code in release.code
            for table in code.source.find("TriggerTransition")
        }
        self.views: dict[str, str] = {}
        for code in release.code:
            read = {mention.name for mention in mentions(code.create) if not mention.called}
            if code.kind == "view" and read & (self.tables | self.views.keys()):
                self.views[code.name] = self._view_as_subquery(code)

    def function(self, code: Code) -> str:
        """The definition, naming shards and local functions."""
        label = code.name if code.name in self.forwarded else None
        edits = [
            (offset + body[0], offset + body[0] + len(body[1]), self._body(body[1], label))
            for offset, word in tokens(code.create)
            if (body := body_of(word))
        ]
        return self.calls(_edited(code.create, edits))

    def calls(self, text: str) -> str:
        """The text, calling the real functions and not their forwarders."""
        at = [
            mention.offset + len(f"{DEFAULT_SCHEMA}.")
            for mention in mentions(text)
            if mention.called and mention.name in self.forwarded
        ]
        return _edited(text, [(offset, offset, LOCAL) for offset in at])

    def _view_as_subquery(self, view: Code) -> str:
        # A view on shards could not follow them to another worker.
        scanned = tokens(view.create)
        start = next(n for n, (_, word) in enumerate(scanned) if word.upper() == "AS")
        aliases = ", ".join(f'"{a["String"]["sval"]}"' for a in view.source.node.get("aliases", []))
        query = self._body(view.create[scanned[start + 1][0] :], None)
        return f"(SELECT * FROM ({query}\n) {view.name}{f' ({aliases})' if aliases else ''})"

    def _body(self, text: str, label: str | None) -> str:
        scanned = tokens(text)
        words = [word for _, word in scanned] + [""] * 5
        edits: list[Edit] = []
        for n, (offset, word) in enumerate(scanned):
            before, after, end = words[n - 1].upper(), words[n + 1], offset + len(word)
            if f"{DEFAULT_SCHEMA}." in word and (body := body_of(word)):
                start = offset + body[0]
                edits.append((start, start + len(body[1]), self._body(body[1], label)))
            elif word == label and after == "." and before != ".":
                edits.append((offset, offset, LOCAL))
            elif word in ("NEW", "OLD") and before in ("(", ",", "[") and after in (")", ",", "]"):
                # A shard has a row type of its own; a bare ROW converts to the table's.
                edits.append((offset, end, f"ROW({word}.*)"))
            elif word in self.transition_tables and _whole_rows(words, n + 1):
                edits.append((offset, end, f"(SELECT * FROM {word})"))
            elif (word, after) == (DEFAULT_SCHEMA, ".") and (
                relation := self._relation(words, n + 2)
            ):
                edits.append((offset, scanned[n + 2][0] + len(words[n + 2]), relation))
                for at in _whole_rows(words, n + 3) if words[n + 2] in self.tables else []:
                    start, row = scanned[at]
                    cast = f"ROW({row}.*)::wi.{words[n + 2]}"
                    # The null side of an outer join must not become a row of nulls.
                    value = f"(CASE WHEN {row} IS NULL THEN NULL ELSE {cast} END)"
                    edits.append((start, start + len(row), value))
        return _edited(text, edits)

    def _relation(self, words: list[str], n: int) -> str | None:
        """What stands for the table or view that `words[n]` names, if it names one."""
        name, clause = words[n], words[n - 3].upper()
        if clause not in _BEFORE_A_TABLE:
            return None
        if words[n + 1] in ("%", "[", ".") or (words[n + 1] == "(" and clause != "INTO"):
            return None
        if name in self.views:
            has_alias = _alias(words, n + 1) is not None
            return self.views[name] + ("" if has_alias else f" {name}")
        if name not in self.tables:
            return None
        return f"{DEFAULT_SCHEMA}.{name}__shard"


def _alias(words: list[str], n: int) -> int | None:
    """Where the alias is, if `words[n]` begins one."""
    if words[n].upper() == "AS":
        return n + 1
    return n if words[n].isidentifier() and words[n].lower() not in _NO_ALIAS else None


def _whole_rows(words: list[str], n: int) -> list[int]:
    """Where the row with the alias at `words[n]` is used as one value."""
    at = _alias(words, n)
    if at is None:
        return []
    return [
        i
        for i in range(_end_of_query(words, at, -1) + 1, _end_of_query(words, at, 1))
        if words[i] == words[at]
        and words[i + 1] not in (".", "(")
        and words[i - 1].upper() in _BEFORE_A_VALUE
        and not _is_locked(words, i)
    ]


def _end_of_query(words: list[str], at: int, step: int) -> int:
    """The first token, going one way, that is outside the query that `words[at]` is in."""
    depth = 0
    while 0 <= at < len(words) and words[at]:
        depth += step * {"(": 1, ")": -1}.get(words[at], 0)
        if depth < 0 or (depth == 0 and words[at].upper() in _BETWEEN_QUERIES):
            break
        at += step
    return at


def _is_locked(words: list[str], at: int) -> bool:
    """Whether the name is in the list of a FOR UPDATE OF."""
    while words[at - 1] == ",":
        at -= 2
    return words[at - 1].upper() == "OF"


def _edited(text: str, edits: list[Edit]) -> str:
    for (start, end), replacement in sorted({(s, e): r for s, e, r in edits}.items(), reverse=True):
        text = text[:start] + replacement + text[end:]
    return text


def _forwarder(code: Code) -> str:
    [parsed] = parse_sql(code.source.text)
    function: Any = parsed.stmt
    modes = [parameter.mode.value for parameter in function.parameters or ()]
    inputs = ", ".join(f"${n}" for n, mode in enumerate(modes, 1) if mode not in "ot")
    outputs = ", ".join(p.name for p in function.parameters or () if p.mode.value in "ob")
    call = f"wi.{LOCAL}{code.name}({inputs})"
    rows = f"SELECT result.* FROM {BESIDE_THE_SHARDS}, {call} result {_ONE_ROW}"
    value = f"{call} FROM {BESIDE_THE_SHARDS} {_ONE_ROW}"
    if function.returnType and function.returnType.setof:
        statement = f"RETURN QUERY {rows};"
    elif outputs:
        statement = f"{rows} INTO {outputs};"
    elif function.returnType.names[-1].sval == "void":
        statement = f"PERFORM {value};"
    else:
        statement = f"RETURN (SELECT {value});"
    is_reader = any(o.defname == "volatility" and o.arg.sval == "stable" for o in function.options)
    return (
        f"{code.header}\nLANGUAGE plpgsql {'STABLE' if is_reader else 'VOLATILE'}\n"
        "SECURITY DEFINER SET search_path = pg_catalog, pg_temp\n"
        # Citus sends arguments as text, which the worker reads under its own settings.
        "SET DateStyle = ISO SET IntervalStyle = postgres AS $$\nBEGIN\n"
        f"    {'' if is_reader else _ANNOUNCE_WRITE}\n    {statement}\nEND\n$$"
    )


def _id_triggers(release: Release) -> Iterator[Code]:
    """Shards have no sequence defaults; Citus fills those in on its way to them."""
    for migration in release.migrations:
        for statement in migration.statements:
            for column in statement.find("ColumnDef"):
                names = column.get("typeName", {}).get("names", [])
                if names and names[-1]["String"]["sval"].endswith("serial"):
                    table, name = statement.node["relation"]["relname"], column["colname"]
                    function = f"_number_{table}"
                    for key, sql in {
                        f"function {function}": f"""CREATE FUNCTION wi.{function}() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    NEW.{name} := nextval('wi.{table}_{name}_seq'::regclass);
    RETURN NEW;
END
$$""",
                        # Triggers fire in the order of their names.
                        f"trigger _number on {table}": f"""CREATE TRIGGER _number
BEFORE INSERT ON wi.{table}
FOR EACH ROW WHEN (NEW.{name} IS NULL) EXECUTE FUNCTION wi.{function}()""",
                    }.items():
                        yield Code(key, Statement.parse(sql, statement.origin), sql)


def _runs_ddl(code: Code) -> bool:
    """Only the coordinator may, so such a function stays as it is."""
    return code.kind == "function" and list(all_words(code.create)).count("CREATE") > 1


def _seed(seed: Statement, release: Release) -> Statement:
    """A seed that makes objects runs on the coordinator, and one that writes rows beside them."""
    called = {mention.name for mention in mentions(seed.text)}
    if any(_runs_ddl(code) for code in release.code if code.name in called):
        return seed
    call = f"PERFORM {seed.text[len('SELECT') :]} FROM {BESIDE_THE_SHARDS} {_ONE_ROW}"
    return Statement.parse(f"DO $$ BEGIN {_ANNOUNCE_WRITE} {call}; END $$", seed.origin)
