"""The engine's errors (SQLSTATE class WI) as exceptions. `wi.error_codes` says what each means."""

from collections.abc import Iterator
from contextlib import contextmanager

import psycopg


class EngineError(psycopg.DatabaseError):
    """An error in class WI. Its text is the message alone; `diag` holds the rest."""

    @property
    def hint(self) -> str | None:
        return self.diag.message_hint


class InvalidArgument(EngineError):
    sqlstate = "WI001"


class UnknownKey(EngineError):
    sqlstate = "WI002"


class LimitExceeded(EngineError):
    sqlstate = "WI003"


class NotFound(EngineError):
    sqlstate = "WI004"


class Forbidden(EngineError):
    sqlstate = "WI005"


class AlreadyExists(EngineError):
    sqlstate = "WI006"


class StaleVersion(EngineError):
    sqlstate = "WI007"


class InvalidCursor(EngineError):
    sqlstate = "WI008"


class UnknownActor(EngineError):
    sqlstate = "WI009"


class IdempotencyConflict(EngineError):
    sqlstate = "WI010"


class MissingWidget(EngineError):
    sqlstate = "WI011"


class IsolationLevel(EngineError):
    sqlstate = "WI012"


class NamespaceRule(EngineError):
    sqlstate = "WI020"


class HierarchyRule(EngineError):
    sqlstate = "WI021"


class LinkRule(EngineError):
    sqlstate = "WI022"


class TypeRule(EngineError):
    sqlstate = "WI023"


class InUse(EngineError):
    sqlstate = "WI024"


BY_SQLSTATE = {error.sqlstate: error for error in EngineError.__subclasses__()}


@contextmanager
def translated() -> Iterator[None]:
    """Turn psycopg's generic exception for a WI error into the class that names it."""
    try:
        yield
    except psycopg.Error as error:
        if isinstance(error, EngineError) or not (error.sqlstate or "").startswith("WI"):
            raise
        named = BY_SQLSTATE.get(error.sqlstate, EngineError)
        raise named(error.diag.message_primary or "", info=error.pgresult) from error
