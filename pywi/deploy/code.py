"""Replaceable code (functions, views, triggers): its checks, its settings and its order."""

import re
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Any

from pglast.parser import ParseError

from pywi import DEFAULT_SCHEMA, PywiError
from pywi.deploy.locks import GATE
from pywi.deploy.names import Mention, body_of, mentions, tokens
from pywi.deploy.sources import Statement, checksum, strings

# With these, a cached plan uses its index however stale the statistics are, and never changes on
# the sixth call.
ENTRY_SETTINGS = {
    "search_path": "pg_catalog, pg_temp",
    "plan_cache_mode": "force_generic_plan",
    "jit": "off",
    "enable_seqscan": "off",
}
ROUTINES = ("function", "procedure", "aggregate")
RELATIONS = ("view", "type")


@dataclass
class Code:
    """One object. `key` names it as the manifest does: "view x", "trigger t on x"."""

    key: str
    source: Statement
    create: str
    comments: list[str] = field(default_factory=list)
    needs: set[str] = field(default_factory=set)

    @property
    def kind(self) -> str:
        return self.key.split()[0]

    @property
    def name(self) -> str:
        return self.key.split()[1]

    @property
    def checksum(self) -> str:
        """The manifest's record of the source: the signature's hash, then the whole's."""
        return f"{self.signature}:{checksum([self.create, *self.comments])}"

    @property
    def signature(self) -> str:
        """A hash of a routine's arguments and result, which cannot be changed in place."""
        return checksum(word for _, word in tokens(self.header))[:16]

    @property
    def header(self) -> str:
        """A routine's definition up to its options."""
        return self.source.text.encode()[: _options_offset(self)].decode()

    @property
    def is_deploy_helper(self) -> bool:
        return self.source.origin.startswith("sql/functions/deploy/")


def ordered_code(statements: list[Statement]) -> list[Code]:
    """The objects that the statements define, each after those that it needs."""
    objects: dict[str, Code] = {}
    for statement in statements:
        if statement.kind != "CommentStmt":
            key = _key(statement)
            if key in objects:
                raise statement.fault(f"{key} is also defined at {objects[key].source.origin}")
            objects[key] = Code(key, statement, statement.text)
    for statement in statements:
        if statement.kind == "CommentStmt":
            _commented(statement, objects).comments.append(statement.text)

    deferred = {strings(s.node["funcname"])[-1] for s in statements if s.node.get("deferrable")}
    for code in objects.values():
        try:
            code.needs = _needs(code, objects) - {code.key}
        except ParseError as error:
            raise code.source.fault(f"in a quoted body: {error.args[0]:.200}") from None
        if code.kind == "function":
            code.create = _with_settings(code, runs_at_commit=code.name in deferred)

    try:
        graph = TopologicalSorter({key: sorted(code.needs) for key, code in objects.items()})
        return [objects[key] for key in graph.static_order()]
    except CycleError as error:
        raise PywiError(f"objects need each other: {' -> '.join(error.args[1])}") from None


def _key(statement: Statement) -> str:
    node = statement.node
    match statement.kind:
        case "CreateFunctionStmt":
            kind = "procedure" if node.get("is_procedure") else "function"
            name = strings(node["funcname"])
        case "DefineStmt" if node["kind"] == "OBJECT_AGGREGATE":
            kind, name = "aggregate", strings(node["defnames"])
        case "ViewStmt":
            kind, name = "view", _relation(node["view"])
        case "CompositeTypeStmt":
            kind, name = "type", _relation(node["typevar"])
        case "CreateTrigStmt":
            kind, name = f"trigger {node['trigname']} on", _relation(node["relation"])
        case _:
            raise statement.fault("this kind of statement belongs in sql/migrations or sql/seeds")
    if name[:-1] != [DEFAULT_SCHEMA]:
        raise statement.fault(f"{name[-1]} must be written {DEFAULT_SCHEMA}.{name[-1]}")
    if node.get("replace"):
        raise statement.fault("write a plain CREATE; the plan decides when to replace")
    return f"{kind} {name[-1]}"


def _relation(node: dict[str, Any]) -> list[str]:
    return [node.get("schemaname", ""), node["relname"]]


def _commented(statement: Statement, objects: dict[str, Code]) -> Code:
    [target] = statement.node["object"].values()
    name = strings(target.get("objname") or target.get("items") or target.get("names") or [])
    kind = statement.node["objtype"].removeprefix("OBJECT_").lower()
    match kind, name:
        case "column", [_, relation, _]:
            keys = [f"{owner} {relation}" for owner in RELATIONS]
        case "trigger", [_, table, trigger]:
            keys = [f"trigger {trigger} on {table}"]
        case _:
            keys = [f"{kind} {last}" for last in name[-1:]]
    for key in keys:
        if key in objects:
            return objects[key]
    raise statement.fault(f"a comment belongs with its object, and {'.'.join(name)} is not code")


def _options(code: Code, name: str) -> list[Any]:
    options = [option["DefElem"] for option in code.source.node.get("options", [])]
    return [next(iter(o["arg"].values())) for o in options if o["defname"] == name]


def _options_offset(code: Code) -> int:
    """Where a routine's options begin, in bytes."""
    options = code.source.node.get("options") if code.kind in ROUTINES else None
    return int(options[0]["DefElem"]["location"]) if options else 0


def _needs(code: Code, objects: dict[str, Code]) -> set[str]:
    def resolve(mention: Mention) -> set[str]:
        calls = mention.called or code.kind == "aggregate"
        routines = {f"{kind} {mention.name}" for kind in ROUTINES if calls} & objects.keys()
        return routines or {f"{kind} {mention.name}" for kind in RELATIONS} & objects.keys()

    text = code.source.text
    found = list(mentions(text))
    if code.kind in ROUTINES and _options(code, "language") == [{"sval": "plpgsql"}]:
        # Creating a PL/pgSQL function resolves only its signature and its variables' types, so
        # bodies may call each other in any order.
        [body] = strings(_options(code, "as")[0]["items"])
        start = text.find(body)
        found = [m for m in found if not start <= m.offset < start + len(body)]
        found += [m for m in mentions(_declarations(body)) if not m.called]
    return {key for mention in found for key in resolve(mention)}


def _declarations(body: str) -> str:
    """The names and types in a PL/pgSQL body's DECLARE sections, without initial values."""
    kept, declaring, in_value = [], False, False
    for _, word in tokens(body):
        if word.upper() in ("DECLARE", "BEGIN"):
            declaring, in_value = word.upper() == "DECLARE", False
        elif word.upper() in (";", ":=", "=", "DEFAULT", "FOR"):
            in_value = word != ";"
        elif declaring and not in_value:
            kept.append(word)
    return " ".join(kept)


def _with_settings(code: Code, runs_at_commit: bool) -> str:
    node = code.source.node
    returns = strings(node.get("returnType", {}).get("names", []))
    is_trigger = returns[-1:] == ["trigger"]
    is_immutable = _options(code, "volatility") == [{"sval": "immutable"}]
    is_entry = not (code.name.startswith("_") or is_immutable or is_trigger)
    if not (is_entry or is_trigger):
        return code.create
    if not _options(code, "language"):
        raise code.source.fault(f"{code.key} must name its LANGUAGE")

    own = {setting.get("name") for setting in _options(code, "set")}
    clauses = [f"SET {name} = {value}" for name, value in ENTRY_SETTINGS.items() if name not in own]
    # A deferred trigger fires after the entry point has returned, as the application's role.
    if (is_entry or runs_at_commit) and not _options(code, "security"):
        clauses.insert(0, "SECURITY DEFINER")
    encoded = (_through_the_gate(code) if is_entry else code.create).encode()
    at = _options_offset(code)
    return "\n".join([encoded[:at].decode().rstrip(), *clauses, encoded[at:].decode()])


def _through_the_gate(code: Code) -> str:
    """The definition, locking the gate before its body does anything. Line numbers stay."""
    text = code.create
    quoted = [(offset, found) for offset, word in tokens(text) if (found := body_of(word))]
    if not quoted:
        raise code.source.fault(f"the body of {code.key} must be dollar-quoted")
    offset, (tag, body) = quoted[-1]
    gate = f"FROM wi.{GATE} WHERE false;"
    if _options(code, "language") == [{"sval": "sql"}]:
        gated = f" SELECT {gate}{body}"
    else:
        directives, block = re.split(r"(?=^[ \t]*[^#\s])", body, maxsplit=1, flags=re.MULTILINE)
        gated = f"{directives}BEGIN PERFORM {gate} {block.rstrip().removesuffix(';')}; END\n"
    return text[: offset + tag] + gated + text[offset + tag + len(body) :]
