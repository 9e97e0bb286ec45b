"""Back ends run fastest on fixed shapes, so they prepare for each shape that they meet."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

KEPT_SHAPES = 4

Plan = TypeVar("Plan")


class RecentShapes(Generic[Plan]):
    """Unlike `lru_cache` on a method, it makes no cycle, so a replaced model is freed at once."""

    def __init__(self) -> None:
        self._plans: dict[Hashable, Plan] = {}

    def get(self, shapes: Hashable, prepare: Callable[[], Plan]) -> Plan:
        plans = self._plans
        plans[shapes] = plans.pop(shapes) if shapes in plans else prepare()
        if len(plans) > KEPT_SHAPES:
            del plans[next(iter(plans))]
        return plans[shapes]
