"""Dates and times as trackers and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta, timezone
from functools import cache

from pywi.importing.source import BadFile, Options

_LANGUAGES = ("en", "en_GB", "es", "fr", "pt", "ko", "de", "nl", "it", "ja", "zh", "ru")
_CLOCK = re.compile(
    r"(?<![\d:])(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d)(?P<fraction>[.,]\d+)?)?"
)
_ZONE = re.compile(r"(?:z|utc|gmt|(?:utc|gmt)?\s*([+-])(\d\d):?(\d\d)?)$")
_WORD = re.compile(r"\d+월|\d+月|\d+|[^\W\d]+")
_FILLERS = {"t", "de", "at", "of", "st", "nd", "rd", "th", "년", "일", "年", "日"}
_NUMERIC = re.compile(r"(?<!\d)(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?=$|\D{1,6}\d\d?:\d\d)")


def _plain(word: str) -> str:
    return re.sub(r"[.\s]", "", unicodedata.normalize("NFKC", word).casefold())


@cache
def _words(language: str) -> tuple[dict[str, int], dict[str, int], set[str]]:
    """A language's months, the hours that its halves of the day add, and its weekdays."""
    from babel import Locale

    locale = Locale.parse(language)
    widths = ("abbreviated", "wide")
    months = {
        _plain(name): number
        for context in ("format", "stand-alone")
        for width in widths
        for number, name in locale.months[context][width].items()
    }
    # Java, and so Jira, has used both "sep" and "sept".
    months |= {name[:3]: 9 for name, number in months.items() if number == 9}
    halves = {
        _plain(locale.day_periods["format"][width][half]): hours
        for width in widths
        for half, hours in (("am", 0), ("pm", 12))
        if half in locale.day_periods["format"][width]
    }
    days = {_plain(name) for width in widths for name in locale.days["format"][width].values()}
    return months, halves, days


@cache
def _meaning(word: str) -> tuple[str, int]:
    for place, kind in enumerate(("month", "half", "weekday")):
        for language in _LANGUAGES:
            words = _words(language)[place]
            if word in words:
                return kind, words[word] if isinstance(words, dict) else 0
            # English is by far the commonest, and loading every language takes a moment.
            if language == "en" and word in ("am", "pm"):
                break
    raise ValueError(word)


class AmbiguousDate(BadFile):
    pass


class Times:
    """Reads one file's dates. `samples` gives them all, should day and month need telling apart."""

    def __init__(self, options: Options, samples: Callable[[], Iterable[str]] = tuple) -> None:
        self._zone = options.timezone
        self._order = options.date_order
        self._samples = samples
        self._orders: dict[str, set[str]] | None = None

    def moment(self, text: str | None) -> str | None:
        """ISO 8601 with a zone. Raises ValueError for what is not a date."""
        if not text:
            return None
        value = self._parse(text)
        return (value if value.tzinfo else value.replace(tzinfo=self._zone)).isoformat()

    def day(self, text: str | None) -> str | None:
        """The day as it is written, in whichever zone."""
        return self._parse(text).date().isoformat() if text else None

    def _parse(self, text: str) -> datetime:
        if text[4:5] == "-":
            try:
                return datetime.fromisoformat(text)
            except ValueError:
                pass
        if re.fullmatch(r"\d{5}([.,]\d{1,12})?", text):
            raise ValueError(f'"{text}" is a number; format the column as dates, and save it again')
        try:
            return self._spelled(text)
        except (ValueError, OverflowError):
            raise ValueError(f'"{text[:80]}" is not a date') from None

    def _spelled(self, text: str) -> datetime:
        rest = unicodedata.normalize("NFKC", text).casefold().strip()
        zone = None
        if clock := _CLOCK.search(rest):
            after = rest[clock.end() :]
            if found := _ZONE.search(after):
                offset = timedelta(hours=int(found[2] or 0), minutes=int(found[3] or 0))
                zone = timezone(-offset if found[1] == "-" else offset)
                after = after[: found.start()]
            rest = f"{rest[: clock.start()]} {re.sub(r'[. ]', '', after)}"

        numbers: list[str] = []
        named: dict[str, int] = {}
        for word in _WORD.findall(rest):
            if word.isdigit():
                numbers.append(word)
            elif word not in _FILLERS:
                kind, value = _meaning(word.lstrip("0"))
                named[kind] = value
        year, month, day = self._arranged(text, numbers, named.get("month"))
        if len(year) not in (2, 4):
            raise ValueError(text)
        full_year = int(year) + (0 if len(year) == 4 else 2000 if int(year) < 69 else 1900)
        if not clock:
            return datetime(full_year, int(month), int(day))
        hour = int(clock["hour"])
        if "half" in named and hour <= 12:
            hour = hour % 12 + named["half"]
        microsecond = int((clock["fraction"] or ".")[1:7].ljust(6, "0"))
        time = (hour, int(clock["minute"]), int(clock["second"] or 0), microsecond)
        return datetime(full_year, int(month), int(day), *time, zone)

    def _arranged(self, text: str, numbers: list[str], month: int | None) -> tuple[str, str, str]:
        if month:
            first, last = numbers
            if len(first) == 4 or (self._order == "ymd" and len(last) < 4):
                return first, str(month), last
            return last, str(month), first
        first, second, last = numbers
        if len(first) == 4 or (self._order == "ymd" and len(last) < 4):
            return first, second, last
        if int(first) == int(second) or self._day_comes_first(text, int(first), int(second)):
            return last, second, first
        return last, first, second

    def _day_comes_first(self, text: str, first: int, second: int) -> bool:
        if self._order:
            return self._order != "mdy"
        if self._orders is None:
            self._orders = _orders_by_shape(self._samples())
        found = _NUMERIC.search(text)
        orders = self._orders.get(_shape(found), set()) if found else set()
        if not orders and max(first, second) > 12:
            return first > 12
        if len(orders) != 1:
            cause = "the file has dates of both kinds" if orders else "no date in the file tells"
            raise AmbiguousDate(
                f'"{text}" is ambiguous: day or month may come first, and {cause}; '
                "give --date-order dmy or --date-order mdy"
            )
        return "dmy" in orders


def _shape(date: re.Match[str]) -> str:
    return f"{date[2]}{len(date[4])}"


def _orders_by_shape(samples: Iterable[str]) -> dict[str, set[str]]:
    """A date speaks only for those written like it, so that version 2.14.10 settles nothing."""
    orders: dict[str, set[str]] = {}
    for found in filter(None, map(_NUMERIC.match, samples)):
        first, second = int(found[1]), int(found[3])
        if 1 <= min(first, second) <= 12 < max(first, second) <= 31:
            orders.setdefault(_shape(found), set()).add("dmy" if first > 12 else "mdy")
    return orders
