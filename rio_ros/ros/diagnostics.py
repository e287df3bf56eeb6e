"""`/diagnostics`: what the node sees, and what to do when something is wrong."""

import math
import re
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from statistics import median

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from rio_ros.core.arrays import STEP_S
from rio_ros.core.odometer import Odometer
from rio_ros.core.report import Notice, Report
from rio_ros.core.side_sensors import SENSORS
from rio_ros.ros.imu_input import ImuInput
from rio_ros.ros.outputs import UNCERTAINTIES, Outputs
from rio_ros.ros.silence import explain_silence

OK, WARN, ERROR, STALE = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR, DiagnosticStatus.STALE
SILENCE_S = 2.0  # without a message
STALL_S = 5.0  # with messages but without a state; starting a track takes about one
LINGER_S = 5.0  # a passing fault stays on show for this long
LOG_AGAIN_S = 30.0
LATE_S = 2 * STEP_S
# The filter's notices, by the platform on which each explains why a state is unreliable.
UNRELIABLE = {"other": "platform", "vehicle": "skid", "foot": "no_stance"}


@dataclass
class Finding:
    level: bytes
    message: str
    values: dict[str, object] = field(default_factory=dict)


def counted(report: Report, kinds: Iterable[str] | None = None) -> dict[str, object]:
    values: dict[str, object] = {}
    for kind in report.notices if kinds is None else kinds:
        values |= {kind: report.notices[kind].message, f"{kind} count": report.counts[kind]}
    return values


def status_for(kind: str) -> str:
    """The status that shows the odometer's notices of this kind."""
    sensor = kind.partition("_")[0]
    return sensor if sensor in SENSORS else "estimate" if kind in UNRELIABLE.values() else "input"


class Diagnostics:
    def __init__(self, node: Node, odometer: Odometer, imu: ImuInput, outputs: Outputs) -> None:
        self._node, self._odometer, self._imu, self._outputs = node, odometer, imu, outputs
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.resume()
        self._lost = 0
        self._new_track_expected, self._restart = False, ""
        self._state: np.void | None = None
        self._refusal = ""
        self._latencies_s: list[float] = []
        self._counts: Counter[str] = Counter()
        self._occurred = {"start": time.monotonic()}  # and when each kind of notice, or a rollback, last happened
        self._logged: dict[str, float] = {}
        self.optional: dict[str, Callable[[], Finding | None]] = {}  # the statuses of the optional inputs

    def resume(self) -> None:
        """Measure rates and silence from now."""
        self._reported = (time.monotonic(), time.process_time(), self._imu.count)
        self._heard = self._stepped = time.monotonic()

    def expect_new_track(self) -> None:
        """The user has asked for one, so it needs no warning."""
        self._new_track_expected = True
        self._occurred.pop("new track", None)

    def stepped(self, state: np.void) -> None:
        """A state has just been published."""
        self._latencies_s.append((time.time_ns() - self._imu.arrival_ns) * 1e-9)
        self._stepped = time.monotonic()
        if self._state is not None and state["rollbacks"] > self._state["rollbacks"]:
            self._occurred["rollback"] = self._stepped
        if self._state is not None and state["track"] != self._state["track"] and not self._new_track_expected:
            self._occurred["new track"] = self._stepped
            self._restart = (
                f"The pose went back to the origin: track {state['track']} is under way at {state['time']:.2f} s. "
                "The input's status gives the cause. Reset any filter that follows the odometry."
            )
            self._node.get_logger().warning(self._restart)
        self._state, self._refusal, self._new_track_expected = state, "", False

    def refused(self, reason: str) -> None:
        """There is no odometry, for this reason, until the next state."""
        self._refusal = reason

    def publish(self) -> None:
        now = (time.monotonic(), time.process_time(), self._imu.count)
        elapsed_s, cpu_s, messages = (new - old for new, old in zip(now, self._reported, strict=True))
        self._reported = now
        if messages:
            if now[0] - self._heard > SILENCE_S:
                self._stepped = now[0]
            self._heard = now[0]
        self._read_notices()
        findings = {
            "input": self._input(messages / elapsed_s),
            "estimate": self._estimate(),
            "adaptation": self._adaptation(),
            "frames": self._frames(),
            "timing": self._timing(cpu_s / elapsed_s),
        }
        findings |= {name: finding for name, find in self.optional.items() if (finding := find())}
        array = DiagnosticArray(status=[self._status(name, finding) for name, finding in findings.items()])
        array.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(array)

    def notices_of(self, status: str) -> dict[str, object]:
        report = self._odometer.report
        return counted(report, (kind for kind in report.notices if status_for(kind) == status))

    def recent_warning(self, status: str) -> Notice | None:
        return max(self._recent_warnings(status), key=lambda notice: self._occurred[notice.kind], default=None)

    def _recent_warnings(self, status: str) -> list[Notice]:
        notices = self._odometer.report.notices.values()
        return [
            each for each in notices if each.warning and status_for(each.kind) == status and self._lately(each.kind)
        ]

    def _input(self, rate: float) -> Finding:
        report, publishers = self._odometer.report, self._node.count_publishers(self._imu.topic)
        values: dict[str, object] = {"topic": self._imu.topic, "rate (Hz)": rate, "messages": self._imu.count}
        values |= {"lost messages": self._imu.lost, "publishers": publishers} | self.notices_of("input")
        if time.monotonic() - self._heard > SILENCE_S:
            return Finding(ERROR, explain_silence(self._node, self._imu.topic), values)
        if self._refusal:
            return Finding(ERROR, self._refusal, values)
        if time.monotonic() - self._stepped > STALL_S and rate:
            message = "Messages arrive but none can be used. Run `rio doctor` on the topic to see why."
            return Finding(ERROR, message, values)
        if report.sensor_faults:
            return Finding(ERROR, " ".join(report.sensor_faults.values()), values)
        warnings = [notice.message for notice in self._recent_warnings("input")]
        if self._lately("loss"):
            warnings.append(
                f"{self._imu.lost:,} IMU messages have been lost on the way here. "
                "Check the network, and that nothing pauses this process or starves it of CPU."
            )
        if publishers > 1:
            warnings.append(f"Several nodes publish on {self._imu.topic}. Give each IMU its own topic and node.")
        if warnings:
            return Finding(WARN, " ".join(warnings), values)
        return Finding(OK, "Receiving." if self._imu.count else "Waiting for the first message.", values)

    def _estimate(self) -> Finding:
        state = self._state
        values: dict[str, object] = {"model": self._odometer.model.name, "states published": self._outputs.count}
        values |= self.notices_of("estimate")
        if state is not None:
            values["platform"] = state["platform"] or "undecided"
            values |= {"track": state["track"], "at rest": state["at_rest"], "unfamiliar": state["unfamiliar"]}
            values |= {f"{name} ({unit})": measure(state) for name, (unit, measure) in UNCERTAINTIES.items()}
        if self._lately("new track"):
            return Finding(WARN, self._restart, values)
        if state is None or self._refusal or time.monotonic() - self._stepped > SILENCE_S:
            return Finding(STALE, "No odometry is being published. See the input's status.", values)
        cause = (
            self._odometer.report.notices.get(UNRELIABLE.get(state["platform"], "")) if state["unfamiliar"] else None
        )
        if notice := cause or self.recent_warning("estimate"):
            return Finding(WARN, notice.message, values)
        if state["unfamiliar"]:
            message = (
                f"This motion is unfamiliar to the model {self._odometer.model.name!r}, so the track is unreliable. "
                "Train a model for this platform with `rio train`, or set model to one that suits it."
            )
            return Finding(WARN, message, values)
        return Finding(OK, "At rest." if state["at_rest"] else "Tracking.", values)

    def _adaptation(self) -> Finding:
        mode = self._odometer.settings.adaptation
        values: dict[str, object] = {"mode": mode}
        if self._state is not None:
            values |= {
                name: self._state[name] for name in ("updates", "weight_updates", "restores", "rollbacks", "loss")
            }
            values["ensemble_variance (m^2/s^2)"] = self._state["ensemble_variance"]
        if self._lately("rollback"):
            message = "A bad update was undone. If this recurs, set adaptation to off or fine-tune with `rio train`."
            return Finding(WARN, message, values)
        notice = self._odometer.report.notices.get("adaptation")  # when this mode can do nothing on the model
        return Finding(OK, notice.message if notice else f"Adaptation is {mode}.", values)

    def _frames(self) -> Finding:
        frames = self._outputs.frames
        values: dict[str, object] = {"IMU frame": self._imu.frame, "published frame": frames.child}
        conflict = frames.conflict()
        return Finding(WARN, conflict, values) if conflict else Finding(OK, "No conflict.", values)

    def _timing(self, load: float) -> Finding:
        latencies_s, self._latencies_s = self._latencies_s or [math.nan], []
        values: dict[str, object] = {
            "median latency (ms)": 1e3 * median(latencies_s),
            "longest latency (ms)": 1e3 * max(latencies_s),
            "load (% of a core)": 100 * load,
        }
        if self._imu.on_sim_time and not self._node.get_clock().now().nanoseconds and not self._lately("start"):
            message = "use_sim_time is set but nothing has come on /clock. Play the bag with --clock, or unset it."
            return Finding(WARN, message, values)
        if median(latencies_s) > LATE_S:
            message = "The odometry is falling behind the IMU. Free a core, set adaptation to off or replay slower."
            return Finding(WARN, message, values)
        return Finding(OK, "Keeping up.", values)

    def _read_notices(self) -> None:
        if self._imu.lost > self._lost:
            self._lost, self._occurred["loss"] = self._imu.lost, time.monotonic()
        report = self._odometer.report
        for kind in (report.counts - self._counts).keys() & report.notices.keys():
            self._occurred[kind] = time.monotonic()
            if kind not in self._counts and not report.notices[kind].warning:
                self._node.get_logger().info(report.notices[kind].message)
        self._counts = report.counts.copy()

    def _lately(self, kind: str) -> bool:
        return time.monotonic() - self._occurred.get(kind, -math.inf) < LINGER_S

    def _log(self, message: str) -> None:
        now, wording = time.monotonic(), re.sub(r"[\d.]+", "", message)  # new figures do not make it news
        self._logged = {earlier: when for earlier, when in self._logged.items() if now - when < LOG_AGAIN_S}
        if wording not in self._logged:
            self._logged[wording] = now
            self._node.get_logger().warning(message)

    def _status(self, name: str, finding: Finding) -> DiagnosticStatus:
        if finding.level in (WARN, ERROR) and finding.message != self._restart:  # each of those is logged as it occurs
            self._log(finding.message)
        return DiagnosticStatus(
            level=finding.level,
            name=f"{self._node.get_fully_qualified_name().lstrip('/')}: {name}",
            message=finding.message,
            hardware_id=self._imu.topic,
            values=[
                KeyValue(key=key, value=f"{value:.4g}" if isinstance(value, float) else str(value))
                for key, value in finding.values.items()
            ],
        )
