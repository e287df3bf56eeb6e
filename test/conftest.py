import os
from pathlib import Path

import pytest
import torch

from rio_ros.core.simulation import simulate_walk
from rio_ros.data.model_files import load_model

torch.set_num_threads(1)


@pytest.fixture(scope="session")
def model():
    return load_model("pedestrian")


@pytest.fixture(scope="session")
def walk():
    """60 s at 200 Hz: 3 s at rest, then a square."""
    return simulate_walk()[0]


@pytest.fixture(scope="session")
def real_data():
    """A folder holding corpus/ and inputs/."""
    if not os.environ.get("RIO_TEST_DATA"):
        pytest.skip("RIO_TEST_DATA is not set")
    return Path(os.environ["RIO_TEST_DATA"])
