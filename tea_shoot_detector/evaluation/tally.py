"""All that a replay learns about one model. Only the labelled frames' boxes accumulate."""

import dataclasses
import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.camera.intrinsics import Camera
from tea_shoot_detector.camera.photos import encode_image
from tea_shoot_detector.detection.letterbox import scaled
from tea_shoot_detector.drawing import draw_shoots
from tea_shoot_detector.errors import kind_of_problem
from tea_shoot_detector.evaluation import metrics
from tea_shoot_detector.evaluation.jitter import Tracks
from tea_shoot_detector.evaluation.matching import FALSE, Comparison
from tea_shoot_detector.evaluation.picking import PickingScore, Truth
from tea_shoot_detector.evaluation.plots import draw_mistakes
from tea_shoot_detector.evaluation.running import Distribution
from tea_shoot_detector.shoots import Shoots, Withheld

SHOWN_FRAMES, SHOWN_SIDE = 4, 1280
TIMELINE_POINTS = 400
MAX_KINDS_OF_PROBLEM = 50


class Picture(NamedTuple):
    badness: tuple[bool, int]  # frames with labels come first
    seconds: float
    caption: str
    jpeg: bytes


class Tally:
    def __init__(self, confidence: float, expected_frames: int) -> None:
        self.confidence, self._expected = confidence, max(expected_frames, 1)
        self.frames = 0
        self.tracks, self.picking = Tracks(), PickingScore()
        self.comparisons: list[Comparison] = []
        self.timeline: list[NDArray] = []  # sums of: frames, seconds, boxes, poses
        self.samples: list[Picture] = []
        self.worst: list[Picture] = []
        self._reasons: Counter[int] = Counter()
        self._stages: dict[str, Distribution] = defaultdict(Distribution)
        self._problems: dict[str, tuple[str, int]] = {}

    def note(self, problem: str) -> None:
        kind = kind_of_problem(problem)
        first, count = self._problems.get(kind, (problem, 0))
        if count or len(self._problems) < MAX_KINDS_OF_PROBLEM:
            self._problems[kind] = (first, count + 1)

    def problems(self) -> dict[str, int]:
        """The first message of each kind, and how many frames had one."""
        return dict(self._problems.values())

    def add(
        self,
        seconds: float,
        stamp_ns: int,
        placed: Shoots,
        stages: Mapping[str, float],
        problems: Iterable[str],
    ) -> None:
        """`placed` is in the target frame; `seconds` counts from the bag's start."""
        if self.frames % math.ceil(self._expected / TIMELINE_POINTS) == 0:
            self.timeline.append(np.zeros(4))
        self.timeline[-1] += (1, seconds, len(placed), placed.has_pose.sum())
        self.frames += 1
        self._reasons.update(placed.withheld.tolist())
        self.tracks.add(stamp_ns / 1e9, placed)
        for stage, spent in {**stages, "total": sum(stages.values())}.items():
            self._stages[stage].add(1000 * spent)
        for problem in problems:
            self.note(problem)

    def judge(
        self,
        seconds: float,
        rgb: NDArray,
        camera: Camera | None,
        shoots: Shoots,
        comparison: Comparison | None,
        truth: Truth | None,
    ) -> None:
        """Score the frame just added, and keep its picture if it is a sample or among the worst."""
        if truth:
            self.picking.add(shoots, truth)
            self.picking.follow(shoots, truth)
        caption = f"{seconds:.2f} s: {len(shoots)} boxes, {shoots.has_pose.sum()} poses"
        if self.frames > (len(self.samples) + 0.5) * self._expected / SHOWN_FRAMES:
            drawn = _shown(draw_shoots(rgb, shoots, camera))
            self.samples.append(Picture((False, 0), seconds, caption, drawn))
        badness = (False, int(np.count_nonzero(~shoots.has_pose)))
        if comparison:
            self.comparisons.append(comparison)
            comparison = comparison.at(self.confidence)
            matches = comparison.matches()
            missed, false = len(comparison.missed(matches)), int(np.sum(matches == FALSE))
            badness, caption = (True, missed + false), f"{caption}; {missed} missed, {false} false"
        if len(self.worst) < SHOWN_FRAMES or badness > self.worst[0].badness:
            drawn = _shown(
                draw_mistakes(rgb, comparison) if comparison else draw_shoots(rgb, shoots, camera)
            )
            heapq.heappush(self.worst, Picture(badness, seconds, caption, drawn))
            if len(self.worst) > SHOWN_FRAMES:
                heapq.heappop(self.worst)

    @property
    def has_labels(self) -> bool:
        return any(not item.difficult.all() for item in self.comparisons)

    def figures(self) -> dict[str, Any]:
        tracks, frames = self.tracks.finish(), max(self.frames, 1)
        figures: dict[str, Any] = {
            "frames": self.frames,
            "confidence": self.confidence,
            "boxes_per_frame": round(self._reasons.total() / frames, 2),
            "poses_per_frame": round(self._reasons[Withheld.NOTHING] / frames, 2),
            "tracks_with_a_pose": self.tracks.count,
            "median_jitter_mm": self.tracks.jitters_mm.quantile(0.5),
        }
        if self.has_labels:
            accuracy = dataclasses.asdict(metrics.score(self.comparisons, self.confidence))
            figures["detection"] = {"labelled_frames": len(self.comparisons)}
            figures["detection"] |= {
                k: round(v, 4) for k, v in accuracy.items() if k != "confidence"
            }
        if self.picking.frames:
            figures["picking"] = self.picking.figures()
        return figures | {
            "withheld": {why.name.lower(): self._reasons[why] for why in Withheld if why},
            "median_ms": {stage: times.quantile(0.5) for stage, times in self._stages.items()},
            "problems": self.problems(),
            "tracks": [{"id": t.id, "poses": t.poses, "jitter_mm": t.jitter_mm} for t in tracks],
        }


def _shown(rgb: NDArray) -> bytes:
    return encode_image(scaled(rgb, min(SHOWN_SIDE / max(rgb.shape[:2]), 1)), ".jpg", quality=80)
