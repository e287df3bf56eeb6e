"""The training loop, which can be killed at any moment and carry on."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from rio_ros.core.backbones.base import Backbone
from rio_ros.core.errors import RioError
from rio_ros.data.atomic import staged
from rio_ros.learning.batches import Batches
from rio_ros.learning.cluster import Cluster, fast_arithmetic
from rio_ros.learning.config import TrainingConfig
from rio_ros.learning.objective import objective
from rio_ros.learning.optimiser import Optimiser

CHECKPOINT_EVERY_S = 10.0

Progress = Callable[[float, float], None]  # the share done, and the latest loss


def fit_network(
    network: Backbone,
    batches: Batches,
    config: TrainingConfig,
    cluster: Cluster,
    checkpoint: Path | None,
    show: Progress,
) -> int:
    """Train `network` in place until the recipe's steps or minutes are used up. Returns the steps taken."""
    if network.clips_per_batch % cluster.size:
        raise RioError(
            f"{cluster.size} processes cannot share {network.clips_per_batch} clips. Start a divisor of that."
        )
    torch.set_flush_denormal(True)  # saturated gates give gradients so small that the processor crawls
    network.to(cluster.device).requires_grad_(True).train()
    optimiser = Optimiser(network)
    step, spent_s = 0, 0.0
    if saved := cluster.agreed(_read(checkpoint) if cluster.leads else None):
        network.load_state_dict(saved["network"])
        optimiser.restore(saved["optimiser"], cluster.device)
        step, spent_s = saved["step"], saved["spent_s"]
    began, saved_at_s = time.monotonic() - spent_s, spent_s

    while (progress := max(step / config.steps, spent_s / 60 / (config.minutes or float("inf")))) < 1:
        batch = batches.at(step).share(cluster.rank, cluster.size, cluster.device)
        with fast_arithmetic():
            loss = objective(network, batch, joint=config.loss == "joint")
        loss.backward()
        cluster.average_gradients(network)
        optimiser.step(progress)
        step, spent_s = step + 1, cluster.agreed(time.monotonic() - began)
        show(progress, loss.item())
        if checkpoint and cluster.leads and spent_s - saved_at_s >= CHECKPOINT_EVERY_S:
            state = {"network": network.state_dict(), "optimiser": optimiser.state(), "step": step, "spent_s": spent_s}
            with staged(checkpoint) as draft, draft.open("wb") as file:
                torch.save(state, file)
            saved_at_s = spent_s

    torch.set_flush_denormal(False)
    network.cpu().requires_grad_(False).eval()
    if not all(parameter.isfinite().all() for parameter in network.parameters()):
        raise RioError(
            "Training diverged. Check the recordings with `rio doctor` and their references with `rio eval`."
        )
    return step


def _read(checkpoint: Path | None) -> dict[str, Any] | None:
    if not (checkpoint and checkpoint.exists()):
        return None
    try:
        saved: dict[str, Any] = torch.load(checkpoint, map_location="cpu", weights_only=True)
    except Exception as error:  # torch names no error type for a bad file
        raise RioError(f"The checkpoint {checkpoint} is damaged. Delete it to train from the start.") from error
    return saved
