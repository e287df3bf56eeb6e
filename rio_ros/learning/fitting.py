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
from rio_ros.learning.optimiser import Optimiser, scheduled

CHECKPOINT_EVERY_S = 10.0
STEPS_BEFORE_GRAPH = 3  # they make the optimiser's state and the libraries' workspaces

Progress = Callable[[float, float], None]  # the share done, and the latest loss


class Trainer:
    """Takes gradient steps. One GPU replays each as a CUDA graph, as launching its small kernels would take longer."""

    def __init__(self, network: Backbone, batches: Batches, config: TrainingConfig, cluster: Cluster) -> None:
        self._network = network.to(cluster.device).requires_grad_(True).train()
        self._batches, self._joint, self._cluster = batches, config.loss == "joint", cluster
        self.optimiser = Optimiser(network, config.learning_rate)
        self._numbers = self._share(0).to(cluster.device)
        self._stream = torch.cuda.Stream() if self._numbers.is_cuda else None  # type: ignore[no-untyped-call]
        self._graph: torch.cuda.CUDAGraph | None = None
        self._loss, self._taken = torch.zeros(()), 0

    @property
    def loss(self) -> float:
        """The latest step's. Reading it waits for that step."""
        with torch.cuda.stream(self._stream):
            return self._loss.item()

    def step(self, step: int, progress: float) -> None:
        if self._stream and not self._taken:
            torch.cuda.synchronize()
        with torch.cuda.stream(self._stream):
            self._numbers.copy_(self._share(step), non_blocking=True)
            self.optimiser.set_rate(scheduled(progress))
            if self._stream and self._cluster.size == 1 and self._taken == STEPS_BEFORE_GRAPH:
                self._graph = torch.cuda.CUDAGraph()
                with torch.cuda.graph(self._graph, stream=self._stream):
                    self._descend()
            if self._graph:
                self._graph.replay()
            else:
                self._descend()
        self._taken += 1

    def _share(self, step: int) -> torch.Tensor:
        return self._batches.numbers(step)[:, :, self._cluster.rank :: self._cluster.size].contiguous()

    def _descend(self) -> None:
        batch = self._batches.made(self._numbers)
        with fast_arithmetic():
            loss = objective(self._network, batch, joint=self._joint)
        loss.backward()
        self._cluster.average_gradients(self._network)
        self.optimiser.step()
        self._loss = loss.detach()


def fit_network(
    network: Backbone,
    batches: Batches,
    config: TrainingConfig,
    cluster: Cluster,
    checkpoint: Path | None,
    show: Progress,
) -> int:
    """Train `network` in place until the config's steps or minutes are used up. Returns the steps taken."""
    if batches.clips % cluster.size:
        raise RioError(f"{cluster.size} processes cannot share {batches.clips} clips. Set --clips to a multiple.")
    torch.set_flush_denormal(True)  # saturated gates give gradients so small that the processor crawls
    trainer = Trainer(network, batches, config, cluster)
    optimiser = trainer.optimiser
    step, spent_s = 0, 0.0
    if saved := cluster.agreed(_read(checkpoint) if cluster.leads else None):
        network.load_state_dict(saved["network"])
        optimiser.restore(saved["optimiser"])
        step, spent_s = saved["step"], saved["spent_s"]
    began, saved_at_s = time.monotonic() - spent_s, spent_s

    while (progress := max(step / config.steps, spent_s / 60 / (config.minutes or float("inf")))) < 1:
        trainer.step(step, progress)
        step, spent_s = step + 1, cluster.agreed(time.monotonic() - began)
        show(progress, trainer.loss)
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
