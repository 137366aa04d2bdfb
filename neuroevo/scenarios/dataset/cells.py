"""What the text of one cell means: a category, a number or a moment.

Exported controllers carry a copy of this file, so it imports only the standard library.
"""

import functools
import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple

NOTHING = frozenset(
    {"", "na", "n/a", "nan", "-nan", "null", "none", "<na>", "#na", "#n/a", "#n/a n/a"}
    | {"1.#ind", "-1.#ind", "1.#qnan", "-1.#qnan"}
)
"""What `pandas.read_csv` takes as missing. They must count as one value, for a DataFrame cannot tell them apart."""
VERSION_1_NOTHING = ("", "na", "n/a", "nan", "null", "?", "#n/a")
SPREADSHEET_ERROR = re.compile(r"#+|#[^\W\d][\w/.]*[!?]|#nv|#n/[ad]|err:\d+")
_GAP = re.compile(r"[-\u2013\u2014?.*_/ ]+|n\.?[ad]\.?|k\. ?a\.|nat|nil|missing|unknown|\\n|\(?blank\)?|0000-00-00.*")

DAY = 86_400
CYCLES = {"day": DAY, "month": 365.2425 * DAY / 12, "year": 365.2425 * DAY}
"""Their lengths in seconds."""
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
WEEKDAY_OF_1970 = 3
ORDERS = {
    "day-first": ("%d %m %Y", "%d %m %y"),
    "month-first": ("%m %d %Y", "%m %d %y"),
    "year-first": ("%y %m %d",),
}
ANY_ORDER = "date"
"""In place of an order: only dates that leave no doubt, such as 2024-01-03 and 3 Jan 2024."""
TIME = "time"
"""In place of an order: the cells hold times without a date."""

_CURRENCY = (
    r"[a-z]{0,3}[$\xa2-\xa5\u0e3f\u20a0-\u20bf]|(?:fr|kr|rs|rp|rm|z\u0142|k\u010d|ft)\.?"
    r"|usd|eur|gbp|jpy|chf|cny|rmb|inr|cad|aud|nzd|sek|nok|dkk|pln|czk|huf|brl|mxn|zar|krw|rub|try|sgd|hkd|aed"
)
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<currency>{_CURRENCY})? *(?P<inner_sign>[-+]?) ?"
    r"(?P<digits>(?:\d[\d.,' ]*\d|\d|[.,]\d+)(?:e[-+]?\d+)?)(?:[.,]-{0,2})?(?P<trailing_sign>-?) *"
    rf"(?P<unit>(?:{_CURRENCY}|[^\W\d_]|[%\u2030\xb0\u2100-\u214f\u3380-\u33df/\"])\D{{0,15}}?(?:(?<=[a-z])[23])?)?(?P<last_sign>-?)"
)
_WITH_DECIMAL = {
    ".": re.compile(r"(?P<whole>\d*|(?!0)\d{1,3}(?:[,' ]\d{2,3})*[,' ]\d{3})(?:\.(?P<rest>\d+))?(?P<power>e.+)?"),
    ",": re.compile(r"(?P<whole>\d*|(?!0)\d{1,3}(?:[.' ]\d{3})+)(?:,(?P<rest>\d+))?(?P<power>e.+)?"),
}
_TYPOGRAPHY = str.maketrans("\u2212\u2013\uff0d\uff0e\uff0c\uff05\u2019\xa0\u202f\u2009", "---.,%'   ")
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00\u200b\u200e\u200f\ufeff]")
_MAGNITUDES = {"k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9}
_LONGEST_VALUE = 60

_EPOCH = datetime(1970, 1, 1)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_YEARS = range(1600, 2300)
_CLOCK = re.compile(
    r"(?:^|(?<=\d)t|[ ,]+(?:at )?)(?P<hour>\d{1,3})(?=:| ?[ap]\.?m)(?::(?P<minute>[0-5]\d))?"
    r"(?::(?P<second>[0-5]\d(?:[.,]\d+)?))? ?(?:(?P<half>[ap])\.?m\.?)?"
    r"(?:(?:z|(?<= )[a-z]{1,4}| [a-z]{1,4})? ?(?:[-+]\d\d:?(?:\d\d)?)?)$"
)
_PLAIN_NUMBER = re.compile(r"\d{4,}([.,]\d+)?")
_YEAR_AND_MONTH = re.compile(r"\d{4}[.,]\d+")
_DOTTED_CLOCK = re.compile(r"\d\d?(\.\d\d\.|h)\d\d")
_CLOCK_AFTER_A_DATE = re.compile(r"(?<=\d\d )\d\d?[.h]\d\d(\.\d\d)?$")
_DATE_FILLER = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b|\bof\b")
_MONTH_ENDING = re.compile(r"(?<=[a-z]{3})(?:uary|ruary|ch|il|e|y|ust|tember|t|ober|ember)\b")
_DATE_PART = re.compile(r"\d+|[a-z]+")
_UNAMBIGUOUS_DATES = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y")
_COMPACT_DATES = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_MONTHS = ("%Y %m", "%m %Y", "%b %Y", "%Y %b")


def text_of(cell: Any) -> str:
    """Returns a value of any type as a file would hold it, stripped and with one spelling of each accent."""
    if isinstance(cell, str):
        if cell.isascii() and cell.isprintable():
            return cell.strip()
        return unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).strip()
    if cell is None or str(cell) in ("nan", "NaT", "<NA>"):
        return ""
    if isinstance(cell, date | time):
        return cell.isoformat()
    return str(cell).removesuffix(".0")


def category_of(text: str) -> str:
    """Returns what all spellings of a category share. Case makes no difference, and 01, 1 and 1.0 are the same."""
    key = " ".join(text.casefold().split())
    if key in NOTHING:
        return ""
    if "_" not in key:
        with suppress(ValueError):
            number = float(key)
            return str(int(number)) if number.is_integer() else f"{number:.15g}"
    return key


def version_1_category_of(text: str) -> str:
    """As `category_of`, for champions that were trained with the first version of the reading."""
    return "" if text.lower() in VERSION_1_NOTHING else text.casefold()


def is_gap(text: str) -> bool:
    """Whether a cell among numbers or dates says that there is no value."""
    key = text.casefold()
    bare = re.sub(_CURRENCY, "", key).strip()  # Accountants' formats write "$ -".
    return key in NOTHING or bool(SPREADSHEET_ERROR.fullmatch(key) or _GAP.fullmatch(key) or bare == "-")


class Amount(NamedTuple):
    """A number as it was written."""

    digits: str
    """With their separators, which may be read in two ways."""
    factor: float
    """The sign, times any magnitude such as the k of 12k."""
    unit: str

    def value(self, decimal: str) -> float | None:
        """Returns the number if `decimal` is the decimal mark, or None if it cannot be."""
        parts = _WITH_DECIMAL[decimal].fullmatch(self.digits)
        if not parts:
            return None
        whole = re.sub(r"\D", "", parts["whole"])
        return self.factor * float(f"{whole}.{parts['rest'] or 0}{parts['power'] or ''}")

    def value_preferring(self, decimal: str) -> float | None:
        """Returns the number with this decimal mark or, if it cannot have that, with the other."""
        value = self.value(decimal)
        return self.value("," if decimal == "." else ".") if value is None else value


def amount_of(text: str) -> Amount | None:
    """Reads such as -1,234.5, $12, (300.00), 45- and 12.5 kg. Returns None for what is no number."""
    if len(text) > _LONGEST_VALUE:
        return None
    plain = text.translate(_TYPOGRAPHY).lower()
    # Spreadsheets write '007 and ="007" for digits that are to stay text.
    plain = plain[2:-1] if plain.startswith('="') else plain.removeprefix("'")
    bracketed = re.fullmatch(r"([^\d(]*)\((.*\d.*)\)(\D*)", plain)
    parts = _NUMBER.fullmatch("".join(bracketed.groups()).strip() if bracketed else plain)
    if not parts:
        return None
    signs = "".join(parts.group("sign", "inner_sign", "trailing_sign", "last_sign"))
    if len(signs) > 1:
        return None

    factor = -1.0 if bracketed or signs == "-" else 1.0
    currency = parts["currency"] or ""
    unit = (parts["unit"] or "").strip()
    if unit in _MAGNITUDES and (currency or text.endswith("k")):  # Otherwise it may be metres or kelvins.
        factor *= _MAGNITUDES[unit]
        unit = ""
    if len(unit) > 2:
        unit = unit.removesuffix("s")
    amount = Amount(parts["digits"], factor, currency + unit)
    return None if amount.value_preferring(".") is None else amount


def seconds_of(text: str, order: str) -> float | None:
    """Returns the seconds from 1970 to a date, as the local clock showed it, or None for what is no date.

    `order` is a key of ORDERS, ANY_ORDER, TIME, or a format for `strptime`.
    """
    if len(text) > _LONGEST_VALUE:
        return None
    if order == TIME:
        return _time_of_day(text.lower())
    with suppress(ValueError, re.error):
        if "%" in order:
            return _since_epoch(datetime.strptime(text, order))
    with suppress(ValueError):
        return _since_epoch(datetime.fromisoformat(text))

    lower = _CLOCK_AFTER_A_DATE.sub(lambda clock: re.sub("[.h]", ":", clock[0]), text.lower())
    clock = _CLOCK.search(lower)
    day = _day(lower[: clock.start()] if clock else lower, order)
    seconds = _clock_seconds(clock) if clock else 0.0
    if day is None or seconds is None:
        return None
    return day + seconds


def moment_of(text: str, order: str) -> float | None:
    """As `seconds_of`, for a column that is known to hold dates. There a plain number is one too."""
    if "%" not in order and order != TIME and _PLAIN_NUMBER.fullmatch(text):
        seconds = counted_seconds(float(text.replace(",", ".")))
        if seconds is not None and not _YEAR_AND_MONTH.fullmatch(text):
            return seconds
    return seconds_of(text, order)


def counted_seconds(number: float) -> float | None:
    """Reads a date that is one number: 2024, a spreadsheet's 45294, 20240103, or Unix time in s or ms."""
    if number in _YEARS:
        return _since_epoch(datetime(int(number), 1, 1))
    if 0 < number < 100_000:
        return _since_epoch(_SPREADSHEET_EPOCH + timedelta(seconds=round(number * DAY)))
    digits = text_of(number)
    if len(digits) in _COMPACT_DATES and digits[:2] in ("19", "20", "21"):
        return seconds_of(digits, _COMPACT_DATES[len(digits)])
    if 1e8 <= number < 1e14:
        return number if number < 1e11 else number / 1000
    return None


def _since_epoch(moment: datetime) -> float | None:
    return (moment.replace(tzinfo=None) - _EPOCH).total_seconds() if moment.year in _YEARS else None


def _time_of_day(text: str) -> float | None:
    clock = _CLOCK.match(re.sub("[.h]", ":", text) if _DOTTED_CLOCK.fullmatch(text) else text)
    return _clock_seconds(clock) if clock else None


def _clock_seconds(clock: re.Match[str]) -> float | None:
    hour = int(clock["hour"])
    if clock["half"]:
        if hour > 12:
            return None
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    return 3600 * hour + 60 * int(clock["minute"] or 0) + float((clock["second"] or "0").replace(",", "."))


@functools.lru_cache(100_000)
def _day(text: str, order: str) -> float | None:
    """Returns the seconds from 1970 to the start of a day, a month or a quarter."""
    parts = _DATE_PART.findall(_MONTH_ENDING.sub("", _DATE_FILLER.sub("", text)))
    if len(parts) == 3 and "q" in parts[:2]:
        place = parts.index("q")
        quarter = parts[place + 1]
        parts[place : place + 2] = [str(3 * int(quarter) - 2) if quarter.isdecimal() else quarter]
    formats = [*_UNAMBIGUOUS_DATES, *ORDERS.get(order, ()), *_MONTHS]
    if "-" in text:
        formats.append("%b %y")  # Spreadsheets write Jan-24. With a space, 24 would be the day.
    for one in formats:
        if one.count("%") == len(parts):
            with suppress(ValueError):
                return _since_epoch(datetime.strptime(" ".join(parts), one))
    return None
