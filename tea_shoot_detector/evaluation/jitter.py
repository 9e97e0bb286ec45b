"""How much each track's cut point shakes."""

import heapq
import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.evaluation.running import Distribution
from tea_shoot_detector.picking.tracking import MAX_GAP
from tea_shoot_detector.shoots import Shoots

MAX_STEP = 0.5  # seconds over which motion counts as straight
KEPT_TRACKS = 2000


@dataclass
class Track:
    id: int
    poses: int = 0
    side: NDArray = field(default_factory=lambda: np.zeros(3))
    _recent: list[tuple[float, NDArray]] = field(default_factory=list)
    _squares: float = 0.0
    _samples: int = 0

    @property
    def seen(self) -> float:
        return self._recent[-1][0]

    @property
    def position(self) -> NDArray:
        return self._recent[-1][1]

    @property
    def jitter_mm(self) -> float | None:
        return round(1000 * math.sqrt(self._squares / self._samples), 2) if self._samples else None

    def add(self, seconds: float, position: NDArray, side: NDArray) -> None:
        """Each point is held against the line through its neighbours, which takes out motion."""
        self.poses, self.side = self.poses + 1, side.copy()
        self._recent = [*self._recent[-2:], (seconds, position.copy())]
        if len(self._recent) == 3:
            (early, before), (middle, point), (late, after) = self._recent
            if early < middle < late < early + 2 * MAX_STEP:
                share = (middle - early) / (late - early)
                miss = point - before - share * (after - before)
                self._squares += miss @ miss / (1 + share**2 + (1 - share) ** 2)
                self._samples += 1


class Tracks:
    """Keeps the figures of all tracks, and the longest tracks themselves."""

    def __init__(self) -> None:
        self.count, self.jitters_mm = 0, Distribution()
        self._open: dict[int, Track] = {}
        self._longest: list[tuple[int, int, Track]] = []

    def add(self, seconds: float, shoots: Shoots) -> None:
        posed = shoots[shoots.has_pose]
        for number, cut, turn in zip(
            posed.ids.tolist(), posed.pick_xyz, posed.rotations, strict=True
        ):
            if number not in self._open:
                self._open[number] = Track(number)
            self._open[number].add(seconds, cut, turn[:, 0])
        boxed = set(shoots.ids.tolist())
        for track in list(self._open.values()):
            if track.id not in boxed and abs(seconds - track.seen) > MAX_GAP:
                self._close(track)

    def _close(self, track: Track) -> None:
        del self._open[track.id]
        self.count += 1
        if track.jitter_mm is not None:
            self.jitters_mm.add(track.jitter_mm)
        heapq.heappush(self._longest, (track.poses, self.count, track))
        if len(self._longest) > KEPT_TRACKS:
            heapq.heappop(self._longest)

    def finish(self) -> list[Track]:
        for track in list(self._open.values()):
            self._close(track)
        return sorted((track for *_, track in self._longest), key=lambda track: track.id)
