"""The parameter file and the manual's tables, from the declarations. Run this module to rewrite them."""

import json
import re
import textwrap
from dataclasses import Field, fields
from pathlib import Path
from typing import Any

from rio_ros.core.settings import LOOKS_AHEAD
from rio_ros.ros.settings import REPLAY_SWITCHABLE, SWITCHABLE, LiveSettings, NodeSettings, ReplaySettings

NODE_FIELDS = (*fields(NodeSettings), *fields(LiveSettings))
TABLES = {"node": (NODE_FIELDS, SWITCHABLE), "replay": (fields(ReplaySettings), REPLAY_SWITCHABLE)}


def parameter_file() -> str:
    lines = [
        "# The node's parameters at their defaults. Copy this file and pass it as params_file.",
        "/**:",
        "  ros__parameters:",
    ]
    for declared in NODE_FIELDS:
        comment = _describe(declared, declared.name in SWITCHABLE)
        lines += ["", *textwrap.wrap(comment, 100, initial_indent="    # ", subsequent_indent="    # ")]
        lines.append(f"    {declared.name}: {json.dumps(declared.default)}")
    return "\n".join(lines) + "\n"


def with_tables(page: str) -> str:
    """The page with a fresh table after each `<!-- NAME parameters -->`."""

    def table(match: re.Match[str]) -> str:
        declarations, switchable = TABLES[match[2]]
        rows = [
            f"| `{declared.name}` | `{json.dumps(declared.default)}` | "
            f"{_describe(declared, declared.name in switchable).replace('<', '&lt;')} |\n"
            for declared in declarations
        ]
        return f"{match[1]}| Parameter | Default | Meaning |\n|---|---|---|\n{''.join(rows)}"

    return re.sub(r"(<!-- (\w+) parameters -->\n)(?:\|.*\n)*", table, page)


def _describe(declared: Field[Any], switchable: bool) -> str:
    parts = [declared.metadata["description"]]
    if choices := [str(choice) for choice in declared.metadata["choices"] if choice not in LOOKS_AHEAD]:
        parts.append(f"One of {', '.join(choices)}.")
    if limits := declared.metadata["limits"]:
        parts.append(f"From {limits[0]:g} to {limits[1]:g}.")
    if switchable:
        parts.append("Can be set while running.")
    return " ".join(parts)


if __name__ == "__main__":
    checkout = Path(__file__).resolve().parents[2]
    manual = checkout / "docs" / "node.md"
    manual.write_text(with_tables(manual.read_text(encoding="utf-8")), encoding="utf-8")
    (checkout / "config" / "rio.yaml").write_text(parameter_file(), encoding="utf-8")
