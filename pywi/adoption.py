"""Runs the steps of an adoption. Each call is a transaction; the logic is in the database."""

import random
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

from psycopg import errors
from psycopg.types.json import Jsonb

from pywi import PywiError
from pywi.client import Client
from pywi.deploy.names import rename
from pywi.deploy.sources import SQL_ROOT
from pywi.rehearsal import rehearse

MAPPINGS = SQL_ROOT / "mappings"
DEFAULT_MAPPING = "gitlab-15"
BUDGET = timedelta(milliseconds=100)


def read_mapping(name: str) -> str:
    """A shipped mapping by its name, or any other by its path."""
    shipped = {path.stem: path for path in MAPPINGS.glob("*.sql")}
    return shipped.get(name, Path(name)).read_text(encoding="utf-8")


class Adoption:
    """`wi` must be on an autocommit connection. `on_batch` is called after every batch."""

    def __init__(
        self, wi: Client, patience: float = 300, on_batch: Callable[[], None] = lambda: None
    ) -> None:
        self.wi = wi
        self.patience = patience
        self.on_batch = on_batch

    def status(self, examples: int = 3) -> dict[str, Any]:
        report: dict[str, Any] = self.wi.call("_adopt_status", examples)
        return report

    def plan(
        self, mapping: str, legacy_schema: str = "public", examples: int = 3, in_place: bool = False
    ) -> Any:
        """Only reads the database, unless it is to rehearse `in_place` and undo that."""
        findings = None
        if self.wi.call("_adopt_phase") is None:
            arguments = rename(mapping, self.wi.schema), legacy_schema, examples
            findings = Jsonb(
                self.wi.call("_adopt_rehearsal", *arguments)
                if in_place
                else rehearse(self.wi, *arguments)
            )
        return self.wi.call("_adopt_plan", findings, examples)

    def start(self, mapping: str, legacy_schema: str = "public") -> None:
        self._call("_adopt_start", rename(mapping, self.wi.schema), legacy_schema)
        while self.wi.call("_adopt_phase") == "starting":
            self.batch()
            self.on_batch()
        self._catch_up()

    def backfill(self, budget: timedelta = BUDGET, pause: float = 0) -> None:
        """`pause` is the time to rest after a batch, as a multiple of the time that it took."""
        self.copy(budget, pause)
        while statement := self.wi.call("_adopt_index_statement"):
            self._retry(self.wi.connection.execute, statement)
        for kind in ("items", "notes"):
            self.wi.call("_adopt_analyze", kind)

    def copy(self, budget: timedelta = BUDGET, pause: float = 0) -> None:
        """The backfill's batches, without the index and statistics that follow them."""
        phase = "starting"
        while phase in ("starting", "backfilling"):
            began = time.monotonic()
            phase = self.batch(budget)
            time.sleep((time.monotonic() - began) * pause)
            self.on_batch()

    def batch(self, budget: timedelta = BUDGET) -> str:
        """Copies one batch, and returns the phase."""
        return str(self._call("_adopt_backfill", budget))

    def verify(self) -> int:
        """The number of rows that differ."""
        self._call("_adopt_begin_verify")
        self._catch_up()
        while self._call("_adopt_verify"):
            self.on_batch()
        self._catch_up()
        return int(self.status()["different_rows"])

    def cutover(self) -> list[str]:
        """Returns warnings."""

        def attempt() -> None:
            self._catch_up()
            self.wi.call("_adopt_cutover")

        self._retry(attempt)
        return list(self._call("_adopt_validate_keys"))

    def finish(self) -> None:
        self._call("_adopt_drop_retired")
        self._call("_adopt_finish")

    def abort(self) -> None:
        self._call("_adopt_detach")
        self._call("_adopt_clear")

    def _catch_up(self) -> None:
        last = self.wi.call("_adopt_queue_end")
        while self._call("_adopt_catch_up", last):
            self.on_batch()

    def _call(self, function: str, *args: object) -> Any:
        return self._retry(self.wi.call, function, *args)

    def _retry(self, call: Callable[..., Any], *args: object) -> Any:
        """A step gives way to the application by failing, and is tried again after a rest."""
        deadline = time.monotonic() + self.patience
        rest = 0.02
        while True:
            try:
                return call(*args)
            except (errors.LockNotAvailable, errors.DeadlockDetected) as error:
                if time.monotonic() > deadline:
                    raise PywiError(
                        f"a lock stayed busy for {self.patience:g} s. Look for a long transaction "
                        "in pg_stat_activity, and run this step again"
                    ) from error
                time.sleep(rest * random.uniform(1, 2))
                rest = min(rest * 2, 1)
