"""Writing samples, and a reference if there is one, as an `.npz`."""

from pathlib import Path
from typing import Any

import numpy as np

from rio_ros.core.samples import Samples
from rio_ros.data.atomic import staged
from rio_ros.data.recording import Reference


def write_npz(path: Path, samples: Samples, reference: Reference | None = None) -> None:
    arrays: dict[str, Any] = dict(vars(samples))
    if reference:
        arrays |= {f"ref_{name}": getattr(reference, name) for name in ("time", "position", "orientation")}
    with staged(path) as draft, draft.open("wb") as file:
        np.savez(file, **{name: values for name, values in arrays.items() if values is not None})
