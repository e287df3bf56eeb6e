"""Where training runs: a GPU if there is one, and every process that `torchrun` started."""

import os

import torch
from torch import distributed, nn


class Cluster:
    def __init__(self) -> None:
        self.size, self.rank = int(os.environ.get("WORLD_SIZE", 1)), int(os.environ.get("RANK", 0))
        on_gpu = torch.cuda.is_available()
        self.device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0))) if on_gpu else torch.device("cpu")
        if on_gpu:
            torch.cuda.set_device(self.device)
            torch.backends.cuda.matmul.allow_tf32 = True
        if self.size > 1 and not distributed.is_initialized():
            distributed.init_process_group("nccl" if on_gpu else "gloo")

    @property
    def leads(self) -> bool:
        """One process speaks and writes for all."""
        return self.rank == 0

    def average_gradients(self, network: nn.Module) -> None:
        if self.size == 1:
            return
        gradients = [parameter.grad for parameter in network.parameters() if parameter.grad is not None]
        flat = torch.cat([gradient.flatten() for gradient in gradients]) / self.size
        distributed.all_reduce(flat)
        for gradient, mean in zip(gradients, flat.split([gradient.numel() for gradient in gradients]), strict=True):
            gradient.copy_(mean.view_as(gradient))

    def agreed[T](self, value: T) -> T:
        """The leader's value, so that clocks and disks that differ cannot part the processes."""
        box = [value]
        if self.size > 1:
            distributed.broadcast_object_list(box)
        return box[0]


def fast_arithmetic() -> torch.autocast:
    """bfloat16 halves the time on processors that have it, and would multiply it on the others. GPUs are unaffected."""
    return torch.autocast("cpu", torch.bfloat16, enabled=getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())
