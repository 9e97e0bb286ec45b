"""A thread that always works on the newest frame."""

import threading
from collections.abc import Callable

from tea_shoot_detector.ros.assembler import Frame


class NewestFrameWorker:
    """Holds at most one waiting frame, so neither latency nor memory can grow."""

    def __init__(self, work: Callable[[Frame], None]) -> None:
        self._work = work
        self._waiting: Frame | None = None
        self._stopping = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, name="frames", daemon=True)
        self._thread.start()

    def offer(self, frame: Frame) -> bool:
        """Whether an older frame was dropped for it."""
        with self._changed:
            dropped, self._waiting = self._waiting, frame
            self._changed.notify()
        return dropped is not None

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._stopping or self._waiting is not None)
                frame, self._waiting = self._waiting, None
                if self._stopping or frame is None:
                    return
            self._work(frame)
