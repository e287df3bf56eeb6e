"""A real rclpy in this process, and real nodes in others."""

import os
from importlib.util import find_spec

import pytest

from rio_ros.core.settings import DEFAULT_MODEL
from rio_ros.data.model_files import load_model


@pytest.fixture(scope="session")
def model():
    """The node's default."""
    return load_model(DEFAULT_MODEL)


@pytest.fixture(scope="session")
def rclpy():
    if find_spec("rclpy") is None:
        if os.environ.get("CI") == "true":
            pytest.fail("rclpy is missing, and in CI the node's tests must run.")
        pytest.skip("rclpy is missing")
    import rclpy

    return rclpy


@pytest.fixture(scope="session")
def graph(rclpy, model, tmp_path_factory):
    """Starts processes and talks to them. /tf and /clock are global, so each pytest worker has its own domain."""
    from rclpy.signals import SignalHandlerOptions
    from ros_graph import Graph

    from rio_ros.ros.warm_up import warm_up

    warm_up(model, "causal")  # compiles once, and every node then loads the result
    domain = 61 + int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % 40
    rclpy.init(args=[], domain_id=domain, signal_handler_options=SignalHandlerOptions.NO)
    graph = Graph(domain, tmp_path_factory.mktemp("logs"))
    yield graph
    graph.close()
    rclpy.shutdown()


@pytest.fixture
def start(graph):
    """Start a node of the test's own, with these parameters."""
    started = []

    def start(*arguments, **parameters):
        started.append(graph.start_rio(*arguments, **parameters))
        return started[-1]

    yield start
    for rio in started:
        rio.close()


@pytest.fixture(scope="session")
def shared_rio(graph):
    # Frozen, so that one test's input cannot change the next one's result.
    return graph.start_rio(adaptation="off")


@pytest.fixture
def rio(shared_rio):
    """A running node at the start of a track."""
    shared_rio.reset()
    return shared_rio
