"""What the manual's `ros2` commands ask for, asked through rclpy, since `ros2` is not everywhere that the tests are."""

import manual
import pytest
import yaml

from rio_ros.ros.settings import REPLAY_SWITCHABLE, ReplaySettings


def shown(program):
    found = list(manual.commands(program))
    assert found, program
    return found


def test_the_topics_and_services_exist(rio):
    topics = [rio.namespace + name for name, *_ in shown("ros2 topic echo")]
    rio.wait(lambda: all(map(rio.node.count_publishers, topics)))
    services = [(rio.namespace + name, [kind]) for name, kind in shown("ros2 service call")]
    rio.wait(lambda: all(service in rio.node.get_service_names_and_types() for service in services))


@pytest.mark.parametrize(("name", "value"), shown("ros2 param set /rio"))
def test_the_nodes_parameters_can_be_set(rio, name, value):
    assert rio.set(name, yaml.safe_load(value)).successful


@pytest.mark.parametrize(("name", "value"), shown("ros2 param set /rio_player"))
def test_the_players_parameters_can_be_set(name, value):
    assert name in REPLAY_SWITCHABLE
    ReplaySettings(**{name: yaml.safe_load(value)})
