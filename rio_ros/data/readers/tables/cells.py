"""One cell of a table to a number."""

import re
from datetime import UTC, datetime

NUMERALS = str.maketrans(",−．－", ".-.-")
DATE_TIME = re.compile(
    r"(?:(?:(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)|\d\d?[-/. ]\w{1,3}[-/. ]\d{2,4}),?[T _]+)?"
    r"(?P<hour>\d\d?):(?P<minute>\d\d?):(?P<second>\d\d?)(?:[.,](?P<fraction>\d+)|:(?P<milliseconds>\d{1,3}))?"
    r" ?(?P<half>[AP]M)? ?(?:Z|UTC|GMT)?(?:(?P<sign>[+-])(?P<zone>\d\d):?(?P<zone_minutes>\d\d)?)?",
    re.IGNORECASE,
)
MINUTES_SECONDS = re.compile(r"(\d\d?):(\d\d[.,]\d+)")


def number(cell: str) -> float | None:
    """With a decimal point or comma. A date and time gives seconds since 1970, in UTC unless it names a zone."""
    try:
        return float(cell.translate(NUMERALS))
    except ValueError:
        return date_time(cell)


def date_time(cell: str) -> float | None:
    """A date with the year last is left out, as 01/02/2024 could be either day. The time of day remains."""
    if found := MINUTES_SECONDS.fullmatch(cell.strip()):
        return 60 * int(found[1]) + float(found[2].replace(",", "."))
    if not (found := DATE_TIME.fullmatch(cell.strip())):
        return None
    hour = int(found["hour"]) % 12 + 12 * (found["half"].upper() == "PM") if found["half"] else int(found["hour"])
    try:
        date = datetime(int(found["year"] or 1970), int(found["month"] or 1), int(found["day"] or 1), tzinfo=UTC)
    except ValueError:
        return None
    zone_minutes = (60 * int(found["zone"] or 0) + int(found["zone_minutes"] or 0)) * (
        -1 if found["sign"] == "-" else 1
    )
    seconds = date.timestamp() + 3600 * hour + 60 * (int(found["minute"]) - zone_minutes) + int(found["second"])
    return seconds + float(f"0.{found['fraction'] or 0}") + int(found["milliseconds"] or 0) / 1000


def as_milliseconds(cell: str) -> str:
    """For loggers that write 10 ms past the second as 12:0:0.10."""
    return re.sub(r"(:\d\d?)[.,](\d{1,3})$", r"\1:\2", cell)
