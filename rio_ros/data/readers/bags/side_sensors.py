"""A bag's topics of the sensors beside the IMU."""

from dataclasses import replace
from functools import partial

from rio_ros.core.readings import Readings
from rio_ros.data.readers.bags import imu
from rio_ros.data.readers.bags.bag import Bag
from rio_ros.data.readers.bags.storage import Topic
from rio_ros.data.readers.source import Offer
from rio_ros.data.side_sensors import SIDE_SENSORS, topic_rank


def offers(bag: Bag, imu_topic: str, sensor: str) -> list[Offer]:
    topics = [topic for topic in bag.topics.values() if topic.type in SIDE_SENSORS[sensor].types and topic.messages]
    return [
        Offer(topic.name, partial(_read, bag, imu_topic, sensor, topic), topic_rank(topic.name)) for topic in topics
    ]


def _read(bag: Bag, imu_topic: str, sensor: str, topic: Topic) -> Readings:
    readings = SIDE_SENSORS[sensor].readings(bag.decoded(topic), topic.name)
    if sensor not in ("magnetometer", "gnss"):
        return readings
    imu_frame = imu.frame(bag, imu_topic)
    if not (imu_frame and readings.frame) or imu_frame == readings.frame:
        return readings
    from rio_ros.data.readers.bags.transforms import read_tree  # SciPy takes a while to import

    if pose := read_tree(bag, static_only=True).fixed_pose(readings.frame, within=imu_frame):
        if sensor == "gnss":
            return replace(readings, offset=tuple(pose[0]))
        return replace(readings, values=pose[1].apply(readings.values), frame=imu_frame)
    assumed = "be at the IMU" if sensor == "gnss" else "have the IMU's axes"
    bag.note(f"/tf_static does not link {readings.frame} to {imu_frame}, so {topic.name} is taken to {assumed}.")
    return readings
