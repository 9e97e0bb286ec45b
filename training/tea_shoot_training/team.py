"""The processes of one run: one, or several under `torchrun`."""

import atexit
import contextlib
import os
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import distributed, nn

from tea_shoot_training.devices import best_device


class Team:
    """Each process takes its own crops, and the leader alone reads and writes the run's folder."""

    def __init__(self) -> None:
        self.device = best_device()
        self.rank, self.size = 0, 1
        if distributed.is_torchelastic_launched():
            if not distributed.is_initialized():
                distributed.init_process_group("nccl" if self.device.type == "cuda" else "gloo")
                atexit.register(distributed.destroy_process_group)
            self.rank, self.size = distributed.get_rank(), distributed.get_world_size()
        self.leads = self.rank == 0

    def averaging_gradients(self, module: nn.Module) -> nn.Module:
        return nn.parallel.DistributedDataParallel(module) if self.size > 1 else module

    @contextlib.contextmanager
    def one_first_on_each_host(self) -> Iterator[None]:
        """For work that fills a cache, which the others then read."""
        goes_first = os.environ.get("LOCAL_RANK", "0") == "0"
        if self.size > 1 and not goes_first:
            distributed.barrier()
        yield
        if self.size > 1 and goes_first:
            distributed.barrier()

    def from_leader(self, read: Callable[[], bytes]) -> bytes:
        """What `read` gives in the leader. Hosts need share no folder."""
        content = read() if self.leads else b""
        if self.size == 1:
            return content
        length = torch.tensor(len(content), device=self.device)
        distributed.broadcast(length, 0)
        padded = np.frombuffer(content.ljust(int(length) + 1), np.uint8)
        buffer = torch.tensor(padded, device=self.device)
        distributed.broadcast(buffer, 0)
        return buffer.cpu().numpy()[:-1].tobytes()
