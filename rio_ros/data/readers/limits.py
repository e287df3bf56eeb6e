"""How much a reader takes on. Each limit is far above real use and is checked before the memory is spent."""

from rio_ros.core.errors import RioError

MIB = 2**20
MAX_FILE_BYTES = 2048 * MIB  # a table, an array file or a zip's content; bags may be any size
MAX_ROWS = 20_000_000  # held in memory at once: 28 hours at 200 Hz
MAX_BLOCK_BYTES = 512 * MIB  # one chunk or message of a bag, unpacked
MAX_LINE_CHARACTERS = 65_536
MAX_ZIP_MEMBERS = 100_000
MAX_EXPANSION = 200  # recordings pack 2 to 30 times
ALWAYS_UNPACKED_BYTES = 64 * MIB


def check_size(what: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise RioError(
            f"{what} holds {size / MIB:,.0f} MiB, over the limit of {MAX_FILE_BYTES // MIB:,} MiB. "
            "Split it, or give it as a bag, which may be any size."
        )


def check_rows(what: str, rows: int) -> None:
    if rows > MAX_ROWS:
        raise RioError(f"{what} holds more than the limit of {MAX_ROWS:,} samples. Split it into shorter recordings.")


def check_expansion(what: str, packed: int, unpacked: int) -> None:
    if unpacked > max(ALWAYS_UNPACKED_BYTES, MAX_EXPANSION * packed):
        raise RioError(
            f"{what} expands more than the limit of {MAX_EXPANSION} times, which no recording does. "
            "If you trust it, unpack it yourself."
        )
