"""Numbers, durations and words as cells hold them. Each raises ValueError for anything else."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache

from pywi.importing.headers import fold, vocabulary

_NUMBER = re.compile(r"-?(\d+([.,]\d+)?|\.\d+)([eE][+-]?\d\d?)?")
_GROUPED = re.compile(r"-?\d{1,3}(?P<mark>[,.' ])\d{3}((?P=mark)\d{3})*((?!(?P=mark))[.,]\d+)?")
_DURATION = re.compile(r"(\d+(?:[.,]\d+)?)\s*([a-z]+)[\s,]*")
_UNITS = vocabulary(
    mo="mo|month|months",
    w="w|wk|wks|week|weeks",
    d="d|day|days",
    h="h|hr|hrs|hour|hours",
    m="m|min|mins|minute|minutes",
    s="s|sec|secs|second|seconds",
)
# Jira's and GitLab's default working time.
_SECONDS = {"mo": 576_000, "w": 144_000, "d": 28_800, "h": 3600, "m": 60, "s": 1}
_FORMULA = re.compile(r"'*[ \n]*[-=+@\t\r＝＋－＠]")
_BOOLEANS = vocabulary(
    yes="Yes|Y|True|T|1|X|On|Sí|Oui|Sim|Ja|Wahr|Vrai|Verdadero|예",
    no="No|N|False|F|0|Off|Non|Não|Nein|Falsch|Faux|Falso|아니요",
)
_CATEGORIES = vocabulary(
    triage="Triage|Untriaged",
    to_do="To Do|Open|Opened|Reopened|New|Backlog|Not started|Por hacer|Tareas por hacer|A faire"
    "|Itens Pendentes|A fazer|해야 할 일|Zu erledigen",
    in_progress="In Progress|Doing|Active|Started|In Review|En curso|En cours|Em andamento|진행 중"
    "|In Arbeit",
    done="Done|Closed|Resolved|Complete|Completed|Finished|Fixed|Listo|Finalizada|Hecho|Cerrada"
    "|Cerrado|Terminé|Terminée|Terminé(e)|Fermé|Itens concluídos|Concluído|Fechado|완료|Fertig"
    "|Erledigt",
    canceled="Canceled|Cancelled|Won't do|Won't fix|Rejected|Duplicate|Declined",
)


def number(text: str) -> Decimal:
    """With a decimal point or a decimal comma, and with thousands marked in any unambiguous way."""
    plain = unicodedata.normalize("NFKC", text).replace("\u2212", "-").removeprefix("+")
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", plain):
        raise ValueError(f'"{text}" is ambiguous; write it without the comma')
    if not _NUMBER.fullmatch(plain) and (grouped := _GROUPED.fullmatch(plain)):
        plain = plain.replace(grouped["mark"], "")
    if not _NUMBER.fullmatch(plain) or len(plain) > 40:
        raise ValueError(f'"{text[:80]}" is not a number')
    return Decimal(plain.replace(",", "."))


def identifier(text: str) -> str:
    """An id as it was before a spreadsheet showed it as 10,061 or 10061.0."""
    if re.fullmatch(r"\d{1,3}([,.\s]\d{3})+", text):
        return re.sub(r"\D", "", text)
    return text.removesuffix(".0") if text[:-2].isdecimal() else text


def person(name: str) -> str:
    """The key of a name, whatever its letter case and however its accents are composed."""
    return unicodedata.normalize("NFC", name).casefold()


def json_number(value: Decimal) -> int | float:
    return int(value) if value == int(value) else float(value)


def seconds(text: str) -> int:
    """A number of seconds, or such as "1h 30m"."""
    # 1.5 is more likely hours, and 3.600 an hour, than a fraction of a second.
    if re.fullmatch(r"-?(\d{1,15}|\d{1,3}(\s\d{3}){1,4})([.,]00?)?", text):
        return round(number(text))
    spelled = text.lower().removeprefix("-")
    parts = _DURATION.findall(spelled) if len(text) < 100 else []
    if not parts or _DURATION.sub("", spelled) or any(unit not in _UNITS for _, unit in parts):
        raise ValueError(f'"{text[:80]}" is not a duration such as "1h 30m", or whole seconds')
    total = sum(number(amount) * _SECONDS[_UNITS[unit]] for amount, unit in parts)
    return round(-total if text.startswith("-") else total)


@lru_cache(maxsize=256)
def boolean(text: str) -> bool:
    if fold(text) not in _BOOLEANS:
        raise ValueError(f'"{text[:80]}" is not yes or no')
    return _BOOLEANS[fold(text)] == "yes"


@lru_cache(maxsize=1024)
def category(status: str) -> str | None:
    """The category that a well-known status or category name stands for."""
    return _CATEGORIES.get(fold(status))


def guarded(text: str) -> str:
    """With an apostrophe where a spreadsheet would run the cell as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text
