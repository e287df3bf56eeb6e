"""One cell of a table to a number."""

import re
from datetime import UTC, datetime

NUMERALS = str.maketrans(",−", ".-")
DATE_TIME = re.compile(
    r"(?:(?P<date>\d{4}[-/.]\d\d[-/.]\d\d)[T _])?(?P<clock>\d\d?:\d\d:\d\d)"
    r"(?P<fraction>[.,]\d+|:\d{3})? ?(?:Z|UTC|(?P<zone>[+-]\d\d):?(?P<zone_minutes>\d\d))?"
)


def number(cell: str) -> float | None:
    """With a decimal point or comma. A date and time gives seconds since 1970, in UTC unless it names a zone."""
    try:
        return float(cell.translate(NUMERALS))
    except ValueError:
        return date_time(cell)


def date_time(cell: str) -> float | None:
    # Dates with the year last are left unread: 01/02/2024 could be either day.
    found = DATE_TIME.fullmatch(cell.strip())
    if not found:
        return None
    date = re.sub("[/.]", "-", found["date"] or "1970-01-01")
    zone = f"{found['zone']}:{found['zone_minutes']}" if found["zone"] else ""
    try:
        moment = datetime.fromisoformat(f"{date}T{found['clock']:0>8}{zone}")
    except ValueError:
        return None
    fraction = float(f"0.{(found['fraction'] or '.0')[1:]}")
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() + fraction
