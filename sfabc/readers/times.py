"""Sampling times from numbers, calendar dates and sequence names."""

import dataclasses
import datetime
import re
from collections.abc import Iterable, Sequence

from sfabc.errors import InputError
from sfabc.readers.delimited import Header, find_header
from sfabc.readers.options import Options
from sfabc.readers.text import located, number, open_text, shown

NO_UNIT = "time units"

_DAYS = {"hours": 1 / 24, "days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}
_MONTHS = "january february march april may june july august september october november december"
_UNIT = r"(hour|day|week|month|year|generation)s?"
_WITH_UNIT = re.compile(rf"{_UNIT} ?(\d[\d.]*)|(\d[\d.]*) ?{_UNIT}", re.IGNORECASE)
_CLOCK = re.compile(r"[T ](\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?([ap]m)? ?(?:Z|UTC|([+-]\d\d):?(\d\d))?$", re.I)
_DATE = re.compile(r"(\d{1,4}|[a-z]{3,9})([-/._ ,]+)(\d{1,2}|[a-z]{3,9})[-/._ ,]+(\d{1,4})\.?")
_LAST_FIELD = re.compile(r"[_|]((?:19|20)\d\d_\d\d_\d\d|\d\d_\d\d_(?:19|20)\d\d|[^_|]*)$")


@dataclasses.dataclass(frozen=True)
class Times:
    values: list[float]
    unit: str = NO_UNIT
    origin: str | None = None  # the calendar date of time 0


def parse_times(
    texts: Sequence[str], unit: str | None, lines: Sequence[int | None] | None = None, others: Iterable[str] = ()
) -> Times:
    """Numbers as they stand, or calendar dates as days (or `unit`) since the earliest.

    `others` are the rest of the same column, which may show whether the day or the month comes first.
    """
    places = dict(zip(reversed(texts), reversed(lines or [None] * len(texts)), strict=True))
    readings = {text: _dates(text) for text in dict.fromkeys(texts)}
    if not any(dates and (not text.isdigit() or all(readings.values())) for text, dates in readings.items()):
        return _numbers(texts, unit, places)

    for text, dates in readings.items():
        if not dates:
            raise InputError(f"{shown(text)} is not a whole calendar date such as 2024-03-31", line=places[text])
    # The order of day and month is one for the whole file, so one date past the 12th settles the others.
    unsettled = [dates for dates in readings.values() if "any" not in dates]
    if unsettled:
        unsettled += [dates for dates in map(_dates, set(others)) if dates and "any" not in dates]
    orders = [order for order in ("dmy", "mdy", "ymd") if all(order in dates for dates in unsettled)]
    moments = {}
    for text, dates in readings.items():
        choices = {dates["any"]} if "any" in dates else {dates[order] for order in orders}
        if len(choices) != 1:
            raise InputError(
                f"the date {shown(text)} is ambiguous (day or month first?): write dates as 2024-03-31",
                line=places[text],
            )
        moments[text] = choices.pop()
    unit = (unit or "days").lower().removesuffix("s") + "s"
    if unit not in _DAYS:
        raise InputError(f"with calendar dates, time_unit must be one of {', '.join(_DAYS)}")
    first = min(moments.values())
    days = [(moments[text] - first) / datetime.timedelta(1) for text in texts]
    return Times([day / _DAYS[unit] for day in days], unit, first.isoformat().removesuffix("T00:00:00"))


def times_of_names(names: Sequence[str], options: Options) -> Times:
    """From the `dates` table, from `time_pattern`, or from the last field of each name."""
    if options.dates is not None:
        return _look_up(names, options.dates, options.time_unit)
    if options.time_pattern is not None:
        return parse_times([_matched(options.time_pattern, name) for name in names], options.time_unit)
    undated = Times([0.0] * len(names), options.time_unit or NO_UNIT)
    if options.dated is False:
        return undated

    # What follows a space may be part of the name, or a description.
    spellings = [list(names), [(name.split() or [""])[0] for name in names]]
    fields = [[found[1] if (found := _LAST_FIELD.search(name)) else "" for name in spelled] for spelled in spellings]
    timed = [[_is_time(field) for field in candidate] for candidate in fields]
    usable = [candidate for candidate, flags in zip(fields, timed, strict=True) if all(flags)]
    if options.dated == "if-clear" and (not usable or _numbering(usable[0])):
        return undated
    if len(usable) == 2 and usable[0] != usable[1] and not _dates(usable[0][0]):
        name = next(name for name, one, other in zip(names, *usable, strict=True) if one != other)
        raise InputError(f"two fields of the name {shown(name)} could be its time: choose with --time-pattern REGEX")
    if usable:
        return parse_times(usable[0], options.time_unit)
    if options.dated is None and not any(map(any, timed)):
        return undated
    raise InputError(
        f"the name {shown(names[max(timed, key=sum).index(False)])} carries no time: end each name with _TIME or "
        "|TIME (a number or a date), or give --time-pattern REGEX or --dates TABLE"
    )


def _numbering(fields: Sequence[str]) -> bool:
    """As in sample_1, sample_2 and so on."""
    return len(set(fields)) == len(fields) and all(field.isdecimal() and not _dates(field) for field in fields)


def _numbers(texts: Sequence[str], unit: str | None, places: dict[str, int | None]) -> Times:
    values, units = {}, set()
    for text in dict.fromkeys(texts):
        worded = _WITH_UNIT.fullmatch(text.strip())
        try:
            values[text] = number((worded[2] or worded[3]) if worded else text, "the time") + 0.0
        except InputError as error:
            cause = error.cause.replace("a number", "a number or a date such as 2024-03-31")
            raise InputError(cause, line=places[text]) from None
        if worded:
            units.add((worded[1] or worded[4]).lower() + "s")
            if len(units | ({unit.lower().removesuffix("s") + "s"} if unit else set())) > 1:
                raise InputError(f"the time {shown(text)} is in another unit than the rest", line=places[text])
    return Times([values[text] for text in texts], unit or next(iter(units), NO_UNIT))


def _dates(text: str) -> dict[str, datetime.datetime]:
    """Each possible reading of a date, by the order of its fields; "any" if the spelling leaves no doubt."""
    text, offset = text.strip(), datetime.timedelta()
    if clock := _CLOCK.search(text):
        hour = int(clock[1]) % 12 + 12 * (clock[4].lower() == "pm") if clock[4] else int(clock[1])
        zone = int(clock[5]) * 60 + int(clock[5][0] + clock[6]) if clock[5] else 0
        offset = datetime.timedelta(hours=hour, minutes=int(clock[2]) - zone, seconds=int(clock[3] or 0))
        text = text[: clock.start()].rstrip(", ")
    text = re.sub(r"^(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?,? |(?<=\d)(st|nd|rd|th)\b", "", text.lower())
    text = re.sub(r"^((?:19|20)\d\d)(\d\d)(\d\d)$", r"\1-\2-\3", text)
    text = re.sub(r"^(\d\d?)([a-z]{3})(\d+)$", r"\1-\2-\3", text)
    found = _DATE.fullmatch(text)
    if not found:
        return {}
    parts = [found[1], found[3], found[4]]
    if len(parts[0]) == 4 and parts[0].isdigit():
        orders = {"any": "ymd"}
    elif parts[0].isalpha():
        orders = {"any": "mdy"}
    elif parts[1].isalpha() or (found[2] == "." and len(parts[2]) == 4):
        orders = {"any": "dmy"}
    else:
        orders = {order: order for order in ("dmy", "mdy", "ymd") if order != "ymd" or found[2] != "/"}
    readings = {}
    for key, order in orders.items():
        year, month, day = (parts[order.index(letter)] for letter in "ymd")
        named = [i for i, name in enumerate(_MONTHS.split(), 1) if name.startswith(month)]
        try:
            spelled = f"{year} {named[0] if named else month} {day}"
            readings[key] = datetime.datetime.strptime(spelled, "%y %m %d" if len(year) < 3 else "%Y %m %d") + offset
        except (ValueError, OverflowError):
            continue
    return readings


def _is_time(field: str) -> bool:
    return bool(
        re.fullmatch(r"\s*[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?\s*", field) or _WITH_UNIT.fullmatch(field) or _dates(field)
    )


def _matched(pattern: str, name: str) -> str:
    found = re.search(pattern, name) or re.search(pattern, (name.split() or [""])[0])
    if not found:
        raise InputError(f"the time pattern {pattern} does not match the name {shown(name)}")
    return next((group for group in found.groups() if group is not None), found[0])


def _look_up(names: Sequence[str], path: str, unit: str | None) -> Times:
    """The table has a name and a time in each row. A header is needed only to pick them from more columns."""
    with located(path):
        with open_text(path) as handle:
            header = find_header(handle, lambda columns: "name" in columns and bool({"date", "time"} & set(columns)))
            if header is None:
                handle.seek(0)
                sample = handle.read(100_000)
                delimiter = max("\t;,", key=sample.count)
                header = Header(["name", "date"], delimiter if delimiter in sample else None, 0)
                handle.seek(0)
            rows: dict[str, tuple[str, int]] = {}
            for line, row in header.records(handle):
                text = row["time" if "time" in row else "date"]
                if rows.setdefault(row["name"].removeprefix(">"), (text, line))[0] != text:
                    raise InputError(f"{shown(row['name'])} is listed twice, with different times", line=line)
        found = []
        for name in names:
            spellings = [name, *name.split()[:1], name.replace(" ", "_"), name.replace("_", " ")]
            entry = next((rows[spelled] for spelled in spellings if spelled in rows), None)
            if entry is None:
                raise InputError(f"there is no row for {shown(name)}")
            found.append(entry)
        return parse_times(
            [text for text, _ in found], unit, [line for _, line in found], (text for text, _ in rows.values())
        )
