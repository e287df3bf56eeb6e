"""Unpacking a zip without trusting it."""

import zipfile
from pathlib import Path, PureWindowsPath

from rio_ros.core.errors import RioError
from rio_ros.data.readers import limits

MAGIC = (b"PK\x03\x04", b"PK\x05\x06")


def holds_arrays(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
    return "time.npy" in names or (path.suffix.lower() == ".npz")


def unpack(path: Path, folder: Path) -> Path:
    """Unpack into the empty `folder`, and return the folder within it that holds the content."""
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if not member.filename.startswith("__MACOSX/")]
        if len(members) > limits.MAX_ZIP_MEMBERS:
            raise RioError(
                f"The zip holds more than the limit of {limits.MAX_ZIP_MEMBERS:,} files. Unpack it yourself."
            )
        for member in members:
            name = PureWindowsPath(member.filename)  # knows both kinds of slash
            if name.anchor or ".." in name.parts:
                raise RioError(f"The zip names a path outside itself, {member.filename!r}. Do not trust it.")
            # zipfile stops at a member's declared size, but bounds its memory for these two methods only.
            if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise RioError("The zip is encrypted or packed in an unusual way. Unpack it yourself.")
            if member.filename in ("[Content_Types].xml", "mimetype"):
                raise RioError("This is a spreadsheet or another office document. Save or export it as CSV.")
        size = sum(member.file_size for member in members)
        limits.check_size("The zip", size)
        limits.check_expansion("The zip", path.stat().st_size, size)
        archive.extractall(folder, members)
    while len(entries := list(folder.glob("[!.]*"))) == 1 and entries[0].is_dir():
        folder = entries[0]
    return folder
