"""Sends a file's records to the engine, all in one transaction."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from psycopg.types.json import Jsonb

from pywi.client import Client
from pywi.importing import formats
from pywi.importing.source import BadFile, Options, Record, Source, Verbatim

Progress = Callable[[str, int, int | None], None]

_BATCH_CHARACTERS = 2 * 2**20
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False).encode


def import_file(
    wi: Client,
    path: Path,
    into: str,
    options: Options | None = None,
    *,
    users: Mapping[str, str] | None = None,
    match_users: bool = False,
    dry_run: bool = False,
    progress: Progress = lambda step, done, total: None,
) -> Record:
    """Imports a file or a folder into the namespace path `into`, and returns the report."""
    source = Source(path, options or Options())
    reading = formats.read(source)
    system = wi.system_actor()
    with wi.connection.transaction(force_rollback=dry_run):
        settings = {"users": dict(users or {}), "match_users": match_users}
        run = wi.start_import(system, into, reading.system, settings)
        _stage(wi, system, run, _batches(source, reading.records), progress)
        while (state := wi.advance_import(system, run)).step is not None:
            progress(state.step, state.done, state.total)
        report: Record = wi.finish_import(system, run)
        if dry_run:
            wi.connection.execute("SET CONSTRAINTS ALL IMMEDIATE")
    report["notices"] = [*source.notices.values(), *report["notices"]]
    return {"format": reading.format, "dry_run": dry_run} | report


def _stage(
    wi: Client, actor: int, run: int, batches: Iterator[list[str]], progress: Progress
) -> None:
    """Reads the next batch while the server takes the last."""
    count = 0
    with ThreadPoolExecutor(1) as sender:
        sending = None
        for batch in batches:
            if sending:
                sending.result()
            records = Jsonb(f"[{','.join(batch)}]", dumps=str)
            sending = sender.submit(wi.add_import_records, actor, run, records)
            count += len(batch)
            progress("reading", count, None)
        if sending:
            sending.result()


def _batches(source: Source, records: Iterable[Record]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for record in records:
        try:
            text = _encode(record)
        except (ValueError, RecursionError) as error:
            raise BadFile(f"{record['at']}: {error}") from error
        if "\\u0000" in text or (not text.isascii() and _UNSTORABLE.search(text)):
            text = _encode({key: _cleaned(source, record, key, record[key]) for key in record})
        elif isinstance(record, Verbatim):
            text = record.text
        batch.append(text)
        size += len(text)
        if size > _BATCH_CHARACTERS or len(batch) == 5000:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _cleaned(source: Source, record: Record, field: str, value: Any) -> Any:
    """Without the characters that PostgreSQL's text cannot hold."""
    if isinstance(value, list):
        return [_cleaned(source, record, field, element) for element in value]
    if isinstance(value, dict):
        return {
            _UNSTORABLE.sub("", key): _cleaned(source, record, field, member)
            for key, member in value.items()
        }
    if isinstance(value, str) and _UNSTORABLE.search(value):
        where = _UNSTORABLE.sub("", f"{record['at']}, {field}")
        source.note("NUL characters and broken surrogates were removed", where)
        return _UNSTORABLE.sub("", value)
    return value
