"""What the manual shows."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("models/*.md")),
]
RIO = r"scripts/rio|ros2 run rio_ros rio|rio|torchrun .* -m rio_ros"


def blocks(page, language):
    return re.findall(rf"^ *```{language}\n(.*?)^ *```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def commands(program, pages=PAGES):
    """The arguments of each command that starts with the pattern `program`. A model card indents its own."""
    for page in pages:
        indented = re.findall(r"\n\n    (rio .*)", page.read_text(encoding="utf-8"))
        for line in "\n".join(blocks(page, "sh") + indented).replace("\\\n", " ").splitlines():
            if match := re.match(rf" *(?:{program}) (.*)", line):
                yield shlex.split(match[1], comments=True)


def is_live(arguments):
    return arguments[0] == "doctor" and arguments[1].startswith("/")
