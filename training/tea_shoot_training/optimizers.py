"""The optimisers and their schedule."""

import math
from typing import Any, Protocol

import torch
from torch import Tensor, nn

WARMUP_SHARE = 0.03


class Schedule(Protocol):
    @property
    def optimizer(self) -> str: ...
    @property
    def learning_rate(self) -> float: ...
    @property
    def final_rate(self) -> float: ...
    @property
    def weight_decay(self) -> float: ...


def rate_share(progress: float, final: float) -> float:
    """A short linear rise, then a cosine fall."""
    rise = min(progress / WARMUP_SHARE, 1.0)
    fall = (1 + math.cos(math.pi * progress)) / 2
    return rise * (final + (1 - final) * fall)


def _as_matrix(kernel: Tensor) -> Tensor:
    """A channels-last kernel as (outputs, rest), sharing its memory."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)


class Optimizer:
    """SGD as in the papers, or Muon for the inner kernels with AdamW for the rest."""

    def __init__(self, network: nn.Module, schedule: Schedule) -> None:
        self._network, self._schedule, weight_decay = network, schedule, schedule.weight_decay
        named = {name: value for name, value in network.named_parameters() if value.requires_grad}
        inner = {
            name
            for name, value in named.items()
            if value.ndim == 4 and "head" not in name and "attention" not in name
        }
        kernels = [value for name, value in named.items() if name in inner]
        rest = [value for name, value in named.items() if name not in inner]
        self._matrices: list[tuple[Tensor, Tensor]] = []
        self.parts: list[torch.optim.Optimizer]
        if schedule.optimizer == "sgd":
            groups: list[dict[str, Any]] = [
                {"params": kernels, "weight_decay": weight_decay},
                {"params": rest},
            ]
            self.parts = [torch.optim.SGD(groups, momentum=0.937, nesterov=True)]
        else:
            # torch's Muon takes only matrices.
            self._matrices = [(_as_matrix(kernel.data), kernel) for kernel in kernels]
            muon = torch.optim.Muon(
                [matrix for matrix, _ in self._matrices],
                weight_decay=weight_decay,
                adjust_lr_fn="match_rms_adamw",
            )
            self.parts = [muon, torch.optim.AdamW(rest, weight_decay=0.0, fused=True)]

    def descend(self, loss: Tensor, progress: float) -> None:
        """One step, at `progress` from 0 to 1 through the run."""
        self._network.zero_grad()
        loss.backward()
        for matrix, kernel in self._matrices:
            assert kernel.grad is not None
            matrix.grad = kernel.grad.permute(0, 2, 3, 1).flatten(1)
        rate = self._schedule.learning_rate * rate_share(progress, self._schedule.final_rate)
        for part in self.parts:
            for group in part.param_groups:
                group["lr"] = rate
            part.step()
