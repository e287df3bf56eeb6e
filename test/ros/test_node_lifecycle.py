"""The node under a lifecycle manager that does what Nav2's does."""

from dataclasses import replace

import numpy as np
from odometry_columns import offline, positions


def test_an_unmanaged_node_offers_no_lifecycle(rio):
    rio.status("input")
    services = dict(rio.node.get_service_names_and_types_by_node("rio", rio.namespace))
    assert f"{rio.namespace}/rio/reset" in services
    assert f"{rio.namespace}/rio/change_state" not in services


def test_a_manager_starts_pauses_resets_and_ends_the_node(start, model, walk):
    from bond.msg import Status
    from lifecycle_msgs.msg import Transition
    from lifecycle_msgs.srv import ChangeState, GetState

    rio, samples = start(managed=True, adaptation="off"), replace(walk, time=walk.time + 1e9)
    beats = rio.listen(Status, "bond")

    def change(name):
        transition = Transition(id=getattr(Transition, f"TRANSITION_{name}"))
        succeeded = rio.call(ChangeState, "rio/change_state", ChangeState.Request(transition=transition)).success
        return succeeded and rio.call(GetState, "rio/get_state", GetState.Request()).current_state.label

    assert change("CONFIGURE") == "inactive"
    assert not beats
    assert change("ACTIVATE") == "active"
    rio.wait(lambda: len(beats) > 2)
    assert {(beat.id, beat.active) for beat in beats} == {("rio", True)}
    expected = offline(model, samples[:2000])
    first = positions(rio.send(samples[:2000], answers=len(expected)))
    np.testing.assert_allclose(first, expected["position"], atol=0.001)

    assert change("DEACTIVATE") == "inactive"
    rio.wait(lambda: not beats[-1].active)
    broken = len(beats)
    rio.send(samples[2000:3000])
    assert (len(rio.odometry), len(beats)) == (len(first), broken)
    assert change("ACTIVATE") == "active"
    resumed = positions(rio.send(samples[3000:3400], answers=10))
    assert np.linalg.norm(resumed[0]) > np.linalg.norm(first[-1]) - 1 > 2
    rio.wait(lambda: beats[-1].active)
    assert beats[-1].instance_id != beats[0].instance_id

    assert [change(name) for name in ("DEACTIVATE", "CLEANUP", "CONFIGURE", "ACTIVATE")][-1] == "active"
    rio.forget_reports()
    assert np.linalg.norm(positions(rio.send(samples[3400:3800], answers=10))[0]) < 0.2
    assert change("ACTIVE_SHUTDOWN") == "finalized"
    rio.wait(lambda: not beats[-1].active)
    assert rio.process.stop() == 0
    assert "Traceback" not in rio.process.output
