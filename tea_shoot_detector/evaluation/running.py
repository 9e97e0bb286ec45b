"""Statistics that take the same memory however many values they see."""

import numpy as np
from numpy.typing import ArrayLike

# Neighbours are 0.5% apart, from a thousandth to 100,000.
EDGES = np.geomspace(1e-3, 1e5, 3695)


class Distribution:
    """Of positive values, such as millimetres or milliseconds."""

    def __init__(self) -> None:
        self.counts = np.zeros(len(EDGES), int)

    def __len__(self) -> int:
        return int(self.counts.sum())

    def add(self, values: ArrayLike) -> None:
        np.add.at(self.counts, np.searchsorted(EDGES[:-1], values), 1)

    def quantile(self, share: float) -> float | None:
        if not len(self):
            return None
        return float(f"{EDGES[np.searchsorted(self.counts.cumsum(), share * len(self))]:.3g}")


class Share:
    def __init__(self) -> None:
        self.hits = self.total = 0

    def add(self, flags: ArrayLike) -> None:
        self.hits += int(np.count_nonzero(flags))
        self.total += np.size(flags)

    @property
    def value(self) -> float | None:
        return round(self.hits / self.total, 4) if self.total else None
