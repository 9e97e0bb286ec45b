"""One pass over a bag, for one model or several."""

import contextlib
import json
import math
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from tqdm import tqdm

from tea_shoot_detector.bags.cameras import with_topics_of
from tea_shoot_detector.bags.reading import STATIC_TF_TOPIC, Bag, Message
from tea_shoot_detector.errors import InputError
from tea_shoot_detector.evaluation.frame_labels import FrameExporter, FrameLabels
from tea_shoot_detector.evaluation.matching import Comparison
from tea_shoot_detector.evaluation.metrics import compare, detect_for_scoring
from tea_shoot_detector.evaluation.picking import Truth
from tea_shoot_detector.evaluation.tally import Tally
from tea_shoot_detector.files import open_atomically
from tea_shoot_detector.pipeline import Pipeline
from tea_shoot_detector.records import to_records
from tea_shoot_detector.ros.assembler import Frame, stamp_ns
from tea_shoot_detector.ros.node_settings import NodeSettings
from tea_shoot_detector.ros.processing import FrameProcessor, Result
from tea_shoot_detector.ros.replay.feeding import Feeder
from tea_shoot_detector.ros.replay.recording import OutputBag

TRUTH_TOPIC = "/ground_truth/shoots"
TRUTHS_KEPT = 256
MAX_FRAMES_FOR_AP = 300  # of a bag's own truth: AP keeps every box in memory


@dataclass(frozen=True)
class Request:
    out: Path
    labels: Path | None = None
    start: float = 0.0
    end: float = math.inf
    write_bag: bool = False
    export_every: float | None = None


class Replay:
    def __init__(
        self, bag: Bag, settings: NodeSettings, models: Sequence[str], request: Request
    ) -> None:
        self.bag, self.request, self.settings = bag, request, with_topics_of(bag, settings)
        self.frames = 0
        self._feeder = Feeder(bag, self.settings)
        self._labels = FrameLabels(request.labels) if request.labels else None
        self._truths: OrderedDict[int, Truth] = OrderedDict()
        seconds = max(bag.end_ns - bag.start_ns, 1) / 1e9
        share = max(min(request.end, seconds) - request.start, 0) / seconds
        self._expected = math.ceil(share * bag.counts[self.settings.color_topic])
        self._pipelines = {
            name: Pipeline(**self.settings.for_pipeline() | {"model": name}) for name in models
        }
        self._processors = {
            name: FrameProcessor(pipeline, self._feeder.assembler)
            for name, pipeline in self._pipelines.items()
        }
        self.tallies = {
            name: Tally(pipeline.detector.confidence, self._expected)
            for name, pipeline in self._pipelines.items()
        }
        self._exporter = FrameExporter(request.out / "frames", request.export_every)
        self._recording: OutputBag | None = None

    def run(self) -> None:
        bag, request = self.bag, self.request
        request.out.mkdir(parents=True, exist_ok=True)
        with contextlib.ExitStack() as stack:
            others: dict[str, Any] = {TRUTH_TOPIC: self._hear_truth}
            if request.write_bag:
                self._recording = recording = OutputBag(request.out / "outputs")
                stack.callback(recording.close)
                for topic in ("/tf", STATIC_TF_TOPIC, self.settings.camera_info_topic):
                    others[topic] = lambda m, content: recording.add(m.topic, m.time_ns, content)
            lines = stack.enter_context(open_atomically(request.out / "shoots.jsonl"))
            start_ns = bag.start_ns + round(request.start * 1e9)
            frames = self._feeder.frames(start_ns, bag.start_ns + request.end * 1e9, others)
            for frame in tqdm(
                frames, total=self._expected, unit="frame", disable=None, leave=False
            ):
                self._replay(frame, lines)
                self.frames += 1
            if not (first := next(iter(self.tallies.values()))).frames:
                cause = next(iter(first.problems()), "there is none between --start and --end")
                raise InputError(f"no usable image on {self.settings.color_topic}: {cause}")

    @property
    def notes(self) -> list[str]:
        notes = [*self.bag.notes, *self._exporter.notes()]
        if self._feeder.unreadable:
            notes.append(f"{self._feeder.unreadable} messages are damaged, and were skipped")
        if not self.request.write_bag and (earlier := self.request.out / "outputs").exists():
            notes.append(f"the bag {earlier} is from an earlier replay")
        return notes + (self._labels.notes() if self._labels else [])

    def _hear_truth(self, _: Message, content: Any) -> None:
        try:
            values = json.loads(content.data)
            self._truths[values["stamp_ns"]] = Truth.from_records(values["shoots"])
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{TRUTH_TOPIC} is not in the simulator's form: {error!r}") from error
        if len(self._truths) > TRUTHS_KEPT:
            self._truths.popitem(last=False)

    def _replay(self, frame: Frame, lines: BinaryIO) -> None:
        stamp = stamp_ns(frame.color)
        truth = self._truths.pop(stamp, None)
        for number, (name, tally) in enumerate(self.tallies.items()):
            try:
                result = self._processors[name](frame, may_wait=False)
            except InputError as error:
                tally.note(f"skipped a frame: {error}")
                continue
            placed = result.shoots.transformed(result.to_target)
            record = {"image": str(stamp), "frame": self.frames, "model": name}
            record |= {"frame_id": result.target_frame, "shoots": to_records(placed)}
            lines.write(json.dumps(record).encode() + b"\n")
            seconds = frame.arrival - self.bag.start_ns / 1e9
            tally.add(seconds, stamp, placed, result.stopwatch.seconds, result.problems)
            comparison = self._compare(name, result, stamp, truth)
            tally.judge(seconds, result.rgb, result.camera, result.shoots, comparison, truth)
            if number == 0:
                self._exporter.offer(stamp or round(frame.arrival * 1e9), result.rgb, result.shoots)
            if self._recording:
                prefix = f"/model_{number + 1}" * (len(self.tallies) > 1) + "/tea_shoot_detector"
                self._recording.add_result(prefix, round(frame.arrival * 1e9), result)

    def _compare(
        self, name: str, result: Result, stamp: int, truth: Truth | None
    ) -> Comparison | None:
        labels = self._labels.of(stamp, self.frames) if self._labels else None
        is_sampled = self.frames % math.ceil(max(self._expected, 1) / MAX_FRAMES_FOR_AP) == 0
        if labels is None and (self._labels or truth is None or not is_sampled):
            return None
        found = detect_for_scoring(self._pipelines[name].detector, result.rgb)
        if self._labels and labels is not None:
            return compare(labels, self._labels.classes, found, result.rgb.shape[1::-1])
        assert truth
        return truth.compare(found)
