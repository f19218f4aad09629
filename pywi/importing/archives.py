"""Tar archives, read as a stream: nothing in them reaches the disk."""

import io
import tarfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from pywi.importing.source import BadFile

MAX_ARCHIVE_BYTES = 20 * 2**30
MAX_ARCHIVE_MEMBERS = 500_000
_MAX_HEADER_BYTES = 2**16


def is_archive(path: Path) -> bool:
    with path.open("rb") as file:
        magic = file.read(262)
    return magic.startswith(b"\x1f\x8b") or magic[257:] == b"ustar"


class _Member(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        """tarfile's hook for subclasses. It would read a header of any size into memory."""
        if self.type in b"xXgLK" and self.size > _MAX_HEADER_BYTES:
            raise tarfile.TarError(f"a header is past the limit of {_MAX_HEADER_BYTES >> 10} KiB")
        return super()._proc_member(archive)  # type: ignore[misc]


def files(path: Path, wanted: Callable[[str], bool]) -> Iterator[tuple[str, IO[bytes]]]:
    with tarfile.open(path, "r:*", tarinfo=_Member) as archive:
        size = 0
        for count, member in enumerate(iter(archive.next, None), 1):
            size += member.size
            if size > MAX_ARCHIVE_BYTES or count > MAX_ARCHIVE_MEMBERS:
                raise BadFile(
                    f"the archive is past the limit of {MAX_ARCHIVE_BYTES >> 30} GiB unpacked "
                    f"or {MAX_ARCHIVE_MEMBERS:,} files; unpack its tree/ folder and import that"
                )
            archive.members.clear()  # type: ignore[attr-defined]  # It keeps every header.
            if member.isfile() and wanted(member.name):
                yield member.name, archive.extractfile(member) or io.BytesIO()
