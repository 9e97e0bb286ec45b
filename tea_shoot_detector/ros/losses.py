"""Notices images that were lost on their way, from the gaps between their stamps."""

from collections import deque

import numpy as np

LONGEST_GAP = 1.0  # seconds; more is a pause, or a camera that is triggered
RECENT_GAPS, FEWEST_GAPS = 100, 10


class StreamMeter:
    def __init__(self) -> None:
        self.received = 0
        self._gaps: deque[float] = deque(maxlen=RECENT_GAPS)
        self._unjudged = 0
        self._stamp = 0.0

    def add(self, stamp: float) -> None:
        self.received += 1
        if 0 < stamp - self._stamp <= LONGEST_GAP:
            self._gaps.append(stamp - self._stamp)
            self._unjudged += 1
        self._stamp = stamp

    def take_counts(self) -> tuple[int, int]:
        """How many images were received and lost since the last call."""
        received, lost, self.received = self.received, 0, 0
        if len(self._gaps) >= FEWEST_GAPS and self._unjudged:
            gaps = np.array(self._gaps)
            # The shortest usual gap is the camera's period, if any two neighbours get through.
            period = np.median(gaps[gaps < 1.5 * np.quantile(gaps, 0.2)])
            lost = int((np.rint(gaps[-self._unjudged :] / period) - 1).clip(0).sum())
        self._unjudged = 0
        return received, lost
