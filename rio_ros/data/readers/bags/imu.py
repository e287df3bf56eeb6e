"""Choosing a bag's IMU topic and streaming it."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from rio_ros.core.errors import RioError
from rio_ros.core.samples import CHUNK_SAMPLES, Samples
from rio_ros.data.readers import limits, px4
from rio_ros.data.readers.bags.bag import Bag
from rio_ros.data.readers.bags.imu_messages import ACCEL_FLAG, GYRO_FLAG, IMU, ORIENTATION_FLAG, decode, to_samples
from rio_ros.data.readers.bags.storage import Topic
from rio_ros.data.readers.joining import Series, join

PREVIEW_SAMPLES = 400


class Health(NamedTuple):
    """What a topic's first messages have."""

    accel: bool
    gravity: bool
    gyro: bool
    owned: bool  # no covariance of -1


def read(bag: Bag, name: str | None) -> tuple[Iterable[Samples], int]:
    """The chunks of the named or the best topic, and how many samples they hold."""
    health = {topic: _health(bag, topic) for topic in _candidates(bag, name)}
    gyros = [topic for topic in health if health[topic].gyro]
    accels = [topic for topic in health if health[topic].accel]
    if len(gyros) == len(accels) == 1 and gyros != accels:
        return _joined(bag, gyros[0], accels[0])
    chosen = choose(bag, name)
    return chunks(bag, chosen), chosen.messages


def choose(bag: Bag, name: str | None) -> Topic:
    """Health comes first, then the rate, then the conventional name."""
    health = {topic: sum(_health(bag, topic)) for topic in _candidates(bag, name)}
    healthy = [topic for topic in health if health[topic] == max(health.values())]
    fast = [topic for topic in healthy if topic.messages >= 0.9 * max(other.messages for other in healthy)]
    chosen = min(fast, key=lambda topic: (topic.type != IMU, not topic.name.endswith("imu/data"), topic.name))
    if others := ", ".join(topic.name for topic in health if topic != chosen):
        bag.note(f"Using the Imu topic {chosen.name}. Choose {others} with --topic.")
    if chosen.type == px4.SENSOR_COMBINED:
        bag.note(px4.NOTE.format(chosen.name))
    elif chosen.type != IMU:
        bag.note(f"Using the Imu nested in {chosen.type} on {chosen.name}.")
    return chosen


def frame(bag: Bag, name: str | None) -> str:
    """The IMU's `frame_id`, or nothing if that is unknown."""
    topic = choose(bag, name)
    first = next(bag.decoded(topic), None) if topic.type == IMU else None
    return str(first[1].header.frame_id).lstrip("/") if first else ""


def _candidates(bag: Bag, name: str | None) -> list[Topic]:
    if name:
        topic = bag.find(name)
        if not topic or not _carries_imu(bag, topic):
            raise RioError(f"The bag has no Imu topic called {name}. {bag.listing()} Choose with --topic.")
        candidates = [topic]
    else:
        candidates = [topic for topic in bag.topics.values() if _carries_imu(bag, topic)]
    if not candidates:
        raise RioError(
            f"The bag has no Imu topic. {bag.listing()} Record a sensor_msgs/Imu topic, or a type that holds one "
            "together with its definition, as MCAP bags do."
        )
    filled = [topic for topic in candidates if topic.messages]
    if not filled:
        names = ", ".join(topic.name for topic in candidates)
        raise RioError(
            f"The Imu topic {names} exists but is empty: it has no messages. "
            "Check that the driver publishes, with a QoS that the recorder can hear, and record again."
        )
    return filled


def chunks(bag: Bag, topic: Topic, size: int = CHUNK_SAMPLES) -> Iterator[Samples]:
    if topic.type == IMU:
        messages, skipped = bag.messages(topic), 0
        while batch := list(islice(messages, size)):
            samples = decode(batch, bag.ros1)
            skipped += len(batch) - len(samples)
            yield samples
        bag.note_skipped(topic, skipped)
    elif topic.type == px4.SENSOR_COMBINED:
        yield from px4.chunks(bag, topic, size)
    else:
        fields = _nesting(bag, topic) or []
        rows = (_unwrap(time, message, fields) for time, message in bag.decoded(topic))
        while len(table := np.array(list(islice(rows, size)))):
            values = table[:, 2:]
            # A vendor's message that disowns everything in its Imu can only mean that the covariances are unknown.
            unknown = np.all(values[:, [ORIENTATION_FLAG, GYRO_FLAG, ACCEL_FLAG]] == -1, axis=1)
            if unknown.any():
                values[unknown, GYRO_FLAG] = values[unknown, ACCEL_FLAG] = 0
                bag.note(
                    f"{topic.name} sets every covariance to -1, which is taken as unknown. "
                    "Its gyro and acceleration are used, and its quaternion is ignored."
                )
            yield to_samples(table[:, 0], values, table[:, 1])


def stamp(message: Any) -> float:
    return float(message.header.stamp.sec + message.header.stamp.nanosec / 1e9)


def xyz(vector: Any) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def _health(bag: Bag, topic: Topic) -> Health:
    samples = next(chunks(bag, topic, PREVIEW_SAMPLES), None)
    if not samples:
        return Health(False, False, False, False)
    gravity = np.mean(np.abs(samples.accel).sum(axis=1) > 0.8) > 0.9  # in m/s² or in g
    owned = samples.disowned is None or not samples.disowned.all()
    return Health(bool(samples.accel.any()), bool(gravity), bool(samples.gyro.any()), owned)


def _joined(bag: Bag, gyro_topic: Topic, accel_topic: Topic) -> tuple[Iterable[Samples], int]:
    """RealSense cameras publish each sensor on an Imu topic of its own."""
    limits.check_rows("The bag", gyro_topic.messages + accel_topic.messages)
    gyro, accel = (Samples.join(list(chunks(bag, topic))) for topic in (gyro_topic, accel_topic))
    bag.notes.append(f"Joined the gyro on {gyro_topic.name} and the accelerometer on {accel_topic.name} by time.")
    samples = join(Series(gyro.time, gyro.gyro), Series(accel.time, accel.accel))
    return samples.chunks(), len(samples)


def _carries_imu(bag: Bag, topic: Topic) -> bool:
    return topic.type in (IMU, px4.SENSOR_COMBINED) or _nesting(bag, topic) is not None


def _nesting(bag: Bag, topic: Topic) -> list[str] | None:
    """The field names that lead from a vendor's message to the Imu in it."""
    if "Imu" not in topic.definition:
        return None
    try:
        definitions = bag.types(topic).fielddefs
    except RioError:  # an unrelated topic's broken definition must not stop the reading
        return None
    routes: dict[str, list[str]] = {topic.type: []}
    queue = [topic.type]
    for kind in queue:
        for field, (_, inner) in definitions.get(kind, ([], []))[1]:
            if isinstance(inner, str) and inner not in routes:
                routes[inner] = [*routes[kind], field]
                queue.append(inner)
    return routes.get(IMU)


def _unwrap(receive_time: float, message: Any, fields: list[str]) -> list[float]:
    imu = message
    for field in fields:
        imu = getattr(imu, field)
    # Drivers often stamp only the outer header.
    time = stamp(imu) or (stamp(message) if hasattr(getattr(message, "header", None), "stamp") else 0.0)
    return [
        time,
        receive_time,
        *(*xyz(imu.orientation), imu.orientation.w, *imu.orientation_covariance),
        *(*xyz(imu.angular_velocity), *imu.angular_velocity_covariance),
        *(*xyz(imu.linear_acceleration), *imu.linear_acceleration_covariance),
    ]
