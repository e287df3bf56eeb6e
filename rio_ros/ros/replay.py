"""Play a recording into the node, record what comes out and score it."""

import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from rosbags.rosbag2 import Writer

from rio_ros.core.errors import RioError
from rio_ros.data.readers import read_recording
from rio_ros.data.results import Results
from rio_ros.ros.player import Player
from rio_ros.ros.recorder import Recorder

RECORD = "replay.json"
ELSEWHERE = "Remove it, or set out to another folder."


def replay(running: Callable[[], bool]) -> int:
    player = Player(running)
    settings, say = player.settings, player.get_logger().info
    out = Path(settings.out or time.strftime("rio-replay-%Y%m%d-%H%M%S")).expanduser().absolute()
    track = out / "odometry"
    try:
        results = Results(out / RECORD, [track], [player.path])
    except RioError as error:  # a replay has no such option
        raise RioError(re.sub("Write somewhere else, or give --overwrite.*", ELSEWHERE, str(error))) from None
    if not running():
        return 0
    with results.writing({"input": player.path}) as drafts, Writer(drafts / track.name, version=8) as writer:
        recorder = Recorder(player, writer)
        player.play(recorder)
        if not recorder.count:
            raise RioError("The node published no odometry, so nothing was recorded. Its log says why.")
    say(f"Recorded {recorder.count} odometry messages in {track}.")

    reading = settings.reading()
    if not running() or player.passes > 1:
        say("Not scored: only one unbroken pass can be.")
    elif not settings.reference and read_recording(player.path, reference="auto", **reading).reference is None:
        say("Not scored: the recording has no reference. Set reference to score against a TUM file.")
    else:
        options = {"track": track, "out": out, "reference": settings.reference, **reading}
        arguments = [f"--{name.replace('_', '-')}={value}" for name, value in options.items() if value]
        return subprocess.call([sys.executable, "-m", "rio_ros", "eval", str(player.path.absolute()), *arguments])
    return 0
