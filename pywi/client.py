"""A thin caller for the engine's SQL functions. It holds no rules of its own."""

import json
from collections import namedtuple
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any, NamedTuple

import psycopg
from psycopg import sql
from psycopg.rows import RowMaker, args_row
from psycopg.types.json import Jsonb

from pywi import DEFAULT_SCHEMA, errors

MAX_PAGE_SIZE = 1000

_SIGNATURE = """
    SELECT ARRAY(SELECT p.proargnames[n] FROM generate_subscripts(p.proargnames, 1) n
                 WHERE coalesce(p.proargmodes[n], 'i') IN ('i', 'b', 'v') ORDER BY n),
           ARRAY(SELECT format_type(a.type, -1)
                 FROM unnest(p.proargtypes) WITH ORDINALITY a (type, n) ORDER BY a.n),
           p.pronargs - p.pronargdefaults,
           p.proretset, t.typtype = 'c' OR t.oid = 'record'::regtype, t.oid = 'void'::regtype
    FROM pg_catalog.pg_proc p
    JOIN pg_catalog.pg_namespace s ON s.oid = p.pronamespace
    JOIN pg_catalog.pg_type t ON t.oid = p.prorettype
    WHERE s.nspname = %s AND p.proname = %s
"""


class _Signature(NamedTuple):
    names: list[str]
    types: list[str]
    required: int
    returns_set: bool
    returns_rows: bool
    returns_nothing: bool


class Client:
    """Calls any public function by name, in the connection's current transaction.

        wi = Client(connection)
        item = wi.create_item(actor, project, "issue", "Title", {"labels": ["bug"]})
        page = wi.list_items(actor, project, page_size=50)

    A call returns a scalar or a named tuple, or a list of them for a set. WI errors are raised as
    the classes in `pywi.errors`.
    """

    def __init__(self, connection: psycopg.Connection[Any], schema: str = DEFAULT_SCHEMA) -> None:
        self.connection = connection
        self.schema = schema
        self._signatures: dict[str, _Signature] = {}

    def __getattr__(self, function: str) -> Callable[..., Any]:
        if function.startswith("_"):
            raise AttributeError(function)
        return partial(self.call, function)

    def call(self, function: str, /, *args: Any, **kwargs: Any) -> Any:
        """Call a function whose name is held in a variable."""
        signature = self._signature(function)
        if len(args) > len(signature.types):
            raise TypeError(f"{function}() takes {len(signature.types)} arguments, not {len(args)}")
        open_types = dict(list(zip(signature.names, signature.types, strict=False))[len(args) :])
        for name in kwargs.keys() - open_types.keys():
            raise TypeError(f"{function}() got an unexpected or repeated argument {name!r}")
        if missing := [
            n for n in signature.names[len(args) : signature.required] if n not in kwargs
        ]:
            raise TypeError(f"{function}() is missing {', '.join(map(repr, missing))}")

        types = signature.types[: len(args)] + [open_types[name] for name in kwargs]
        labels = [""] * len(args) + [f"{sql.Identifier(name).as_string()} => " for name in kwargs]
        slots = [f"{label}%s::{type_}" for label, type_ in zip(labels, types, strict=True)]
        name = sql.Identifier(self.schema, function).as_string()
        values = list(map(_adapt, [*args, *kwargs.values()], types))
        with errors.translated(), psycopg.Cursor(self.connection, row_factory=named_row) as cursor:
            rows = cursor.execute(f"SELECT * FROM {name}({', '.join(slots)})", values).fetchall()

        if signature.returns_nothing:
            return None
        results = rows if signature.returns_rows else [row[0] for row in rows]
        return results if signature.returns_set else results[0]

    def _signature(self, function: str) -> _Signature:
        if function not in self._signatures:
            with psycopg.Cursor(self.connection, row_factory=args_row(_Signature)) as cursor:
                signature = cursor.execute(_SIGNATURE, [self.schema, function]).fetchone()
            if signature is None:
                raise AttributeError(f'schema "{self.schema}" has no function {function}')
            self._signatures[function] = signature
        return self._signatures[function]


def all_pages(
    lister: Callable[..., list[Any]], *args: Any, page_size: int = MAX_PAGE_SIZE
) -> Iterator[Any]:
    """Every row of a paged function, as in `all_pages(wi.list_items, actor, group)`."""
    after = None
    while page := lister(*args, page_size=page_size, after=after):
        yield from page
        if len(page) < page_size:
            return
        after = page[-1].cursor


def named_row(cursor: psycopg.Cursor[Any]) -> RowMaker[Any]:
    """A row factory like psycopg's namedtuple_row that also takes repeated column names."""
    return _row_maker(tuple(column.name for column in cursor.description or ()))


@lru_cache(maxsize=512)
def _row_maker(names: tuple[str, ...]) -> Callable[[Sequence[Any]], Any]:
    row: Any = namedtuple("Row", names, rename=True)  # type: ignore[misc]
    return lambda values: row(*values)


def _adapt(value: Any, type_: str) -> Any:
    if type_ == "jsonb" and value is not None and not isinstance(value, Jsonb):
        return Jsonb(value, dumps=partial(json.dumps, default=_to_json))
    if isinstance(value, float | Decimal):
        # As a number, 1.5 would be rounded by the cast to an id. As text it is refused.
        return str(value)
    return list(value) if isinstance(value, tuple) else value


def _to_json(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")
