"""The difference between an install and a release."""

from dataclasses import dataclass, field

from packaging.version import Version

from pywi import PywiError
from pywi.deploy import locks
from pywi.deploy.code import ROUTINES, Code
from pywi.deploy.migrations import Migration
from pywi.deploy.plan import Release
from pywi.deploy.state import Installed


@dataclass(frozen=True)
class Change:
    """One line of a dry run."""

    action: str
    subject: str
    locks: dict[str, str] = field(default_factory=dict)
    after_commit: bool = False


class Changes:
    def __init__(self, installed: Installed, release: Release) -> None:
        _check(installed, release)
        self.installed = installed
        self.release = release
        pending = [
            migration
            for migration in release.migrations
            if migration.name not in installed.migrations or migration.name in installed.unfinished
        ]
        # A later migration may count on an online one's result, so that one cannot be put off.
        last = max((n + 1 for n, m in enumerate(pending) if not m.is_online), default=0)
        if installed.is_extension:  # Its update is one transaction.
            last = len(pending)
        self.migrations: list[Migration] = pending[:last]
        self.online: list[Migration] = pending[last:]
        self.code: list[Code] = self._changed_code()
        keys = {code.key for code in release.code}
        self.obsolete = sorted(
            key for key, row in installed.manifest.items() if row.checksum and key not in keys
        )

    @property
    def is_new_version(self) -> bool:
        now, then = self.release, self.installed
        return (now.version, now.digest) != (then.version, then.digest) or not then.same_server

    def _changed_code(self) -> list[Code]:
        installed, drift = self.installed, self.installed.drift
        changed: dict[str, Code] = {}
        for code in self.release.code:
            recorded = installed.manifest.get(code.key)
            # A view's * is expanded when the view is made.
            may_widen = any(True for _ in code.source.find("A_Star")) and bool(
                self.migrations or code.needs & changed.keys()
            )
            if (
                recorded is None
                or recorded.checksum != code.checksum
                or code.key in drift
                or (code.kind == "view" and (may_widen or not installed.same_server))
            ):
                changed[code.key] = code
        return list(changed.values())

    def listed(self) -> list[Change]:
        """Every change, in the order in which it is made."""
        old_triggers = [key for key in self.obsolete if key.startswith("trigger ")]
        listed = [
            *(Change("drop", key, self._trigger_locks(key)) for key in old_triggers),
            *(Change("apply", f"migration {m.name}", self._locks(m)) for m in self.migrations),
            *(self._code_change(code) for code in self.code),
            *(Change("apply", f"migration {m.name}", after_commit=True) for m in self.online),
            *(Change("drop", k, after_commit=True) for k in self.obsolete if k not in old_triggers),
        ]
        if not listed and self.release.digest != self.installed.digest:
            return [Change("apply", "seeds")]
        return listed

    def locks(self) -> dict[str, str]:
        """All the table locks, in the order in which to take them."""
        needed: dict[str, str] = {}
        for change in self.listed():
            locks.merge(needed, change.locks)
        gate = self._existing({locks.GATE: locks.EXCLUSIVE})
        return {**gate, **needed, **gate} if needed else {}

    def _code_change(self, code: Code) -> Change:
        recorded = self.installed.manifest.get(code.key)
        exists = code.key in self.installed.catalog
        same_signature = recorded and (recorded.checksum or "").startswith(code.signature)
        if code.kind == "trigger":
            needed = self._trigger_locks(code.key)
        elif exists and not (code.kind in ROUTINES and same_signature):
            needed = self._existing({locks.GATE: locks.EXCLUSIVE})
        else:
            needed = {}
        if code.key in self.installed.drift:
            action = "repair"
        elif recorded and recorded.checksum == code.checksum:
            action = "refresh"
        else:
            action = "replace" if exists else "create"
        return Change(action, code.key, needed)

    def _trigger_locks(self, key: str) -> dict[str, str]:
        return self._existing({key.split()[-1]: locks.EXCLUSIVE})

    def _locks(self, migration: Migration) -> dict[str, str]:
        needed: dict[str, str] = {}
        for statement in migration.statements:
            locks.merge(needed, locks.needed_by(statement))
        return self._existing(needed)

    def _existing(self, needed: dict[str, str]) -> dict[str, str]:
        return {t: mode for t, mode in needed.items() if f"table {t}" in self.installed.catalog}


def _check(installed: Installed, release: Release) -> None:
    schema = f'schema "{installed.schema}"'
    if Version(installed.version) > Version(release.version):
        raise PywiError(
            f"{schema} holds pywi {installed.version}, which is newer than {release.version}"
        )
    known = {migration.name: migration.checksum for migration in release.migrations}
    for name, checksum in installed.migrations.items():
        if name not in known:
            raise PywiError(f"{schema} is newer than this pywi: it has migration {name}")
        if known[name] != checksum:
            raise PywiError(f"migration {name} was altered after it was applied to {schema}")
    for code in release.code:
        if code.key in installed.catalog and code.key not in installed.manifest:
            raise PywiError(
                f"{code.key} in {schema} is not pywi's, and pywi {release.version} needs that "
                "name; rename it, or move it to another schema"
            )
