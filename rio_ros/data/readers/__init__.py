"""Any recording in, whatever its format. Samples are passed on as recorded: the core checks them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rio_ros.core.errors import RioError
from rio_ros.core.readings import Readings
from rio_ros.core.samples import Samples
from rio_ros.data.read_options import ReadOptions, SensorOptions
from rio_ros.data.readers import formats, limits, poses, side_sensors
from rio_ros.data.readers.opening import input_name, input_names, opening
from rio_ros.data.readers.source import Source
from rio_ros.data.readers.tracks import read_track
from rio_ros.data.recording import Recording, Reference
from rio_ros.data.side_sensors import SIDE_SENSORS
from rio_ros.data.tracks import Track

if TYPE_CHECKING:
    from rio_ros.core.odometer import Odometer

__all__ = ["Stream", "Track", "input_name", "input_names", "read_recording", "read_track", "stream_recording"]


@dataclass
class Stream:
    """Iterating opens the input and yields its samples in chunks."""

    path: Path
    options: ReadOptions
    length: int = 0  # samples in all, known from the first chunk on
    notes: list[str] = field(default_factory=list)  # complete after the last chunk

    @property
    def name(self) -> str:
        return input_name(self.path)

    def __iter__(self) -> Iterator[Samples]:
        self.notes.clear()
        with opening(self.path) as scratch:
            source = formats.pick(self.path, self.options, scratch, self.notes)
            self.length = source.length
            yield from _chunks(source)

    def reference(self, name: str, notes: list[str]) -> Reference | None:
        """As `read_recording` finds it, but without holding a bag's samples."""
        with opening(self.path) as scratch:
            return _reference(formats.pick(self.path, self.options, scratch, notes), name, notes)

    def sensors(self, wanted: Mapping[str, str], notes: list[str]) -> dict[str, Readings]:
        """Of each side sensor that is wanted from "auto" or from a topic, an array or a table."""
        if not any(wanted.values()):
            return {}
        with opening(self.path) as scratch:
            said: list[str] = []
            source = formats.pick(self.path, self.options, scratch, said)
            known = len(said)  # iterating says these
            found = side_sensors.read(source, wanted, said)
            notes += said[known:]
            return found

    def give_sensors(self, odometer: "Odometer", options: SensorOptions) -> list[str]:
        """Before its first sample. Returns the notes."""
        notes: list[str] = []
        for sensor, readings in self.sensors(options.filtered, notes).items():
            odometer.observe(sensor, readings.time, readings.values)
        return notes

    def offered(self) -> dict[str, list[str]]:
        """For each side sensor that the input holds, what "auto" would choose among."""
        with opening(self.path) as scratch:
            source = formats.pick(self.path, self.options, scratch, [])
            best = {sensor: side_sensors.best(source.offers(sensor)) for sensor in SIDE_SENSORS}
            return {sensor: [offer.name for offer in offers] for sensor, offers in best.items() if offers}


def stream_recording(path: str | Path, **options: Any) -> Stream:
    """The IMU samples in chunks. A bag of any size takes the same memory. The keywords are `ReadOptions`."""
    return Stream(Path(path), _options(options))


def read_recording(path: str | Path, *, reference: str | Path | None = None, **options: Any) -> Recording:
    """A whole recording.

    `reference` is None to read none, "auto" for the only candidate if there is one, or else a topic, a tf child
    frame or the path of a TUM file. `wheels`, `barometer`, `magnetometer` and `gnss` each take "auto" or a topic. The
    other keywords are `ReadOptions`, such as `topic` and `rate`.
    """
    path, wanted = Path(path), {sensor: options.pop(sensor, "") for sensor in SIDE_SENSORS}
    notes: list[str] = []
    with opening(path) as scratch:
        source = formats.pick(path, _options(options), scratch, notes)
        limits.check_rows("The recording", source.length)
        track = None if reference is None else _reference(source, str(reference), notes)
        sensors = side_sensors.read(source, wanted, notes)
        return Recording(input_name(path), Samples.join(list(_chunks(source))), track, notes, sensors)


def _options(given: dict[str, Any]) -> ReadOptions:
    return ReadOptions(**{name: value for name, value in given.items() if value is not None})


def _reference(source: Source, name: str, notes: list[str]) -> Reference | None:
    is_file = name != "auto" and Path(name).is_file()
    found = poses.read(Path(name), notes) if is_file else source.reference(name)
    return poses.tidy(found, notes) if found else None


def _chunks(source: Source) -> Iterator[Samples]:
    chunks = filter(len, source.chunks)
    first = next(chunks, None)
    if first is None:
        raise RioError("It holds no IMU samples that can be read. Record or export it again.")
    yield first
    yield from chunks
