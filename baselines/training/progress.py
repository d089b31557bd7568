"""Telling the user how long a run will take."""

import time
from collections.abc import Callable
from datetime import timedelta

_SAY_EVERY_S = 300


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


class Progress:
    """Reports the time left, ignoring the first step, which is slow as it warms up or compiles."""

    def __init__(self, steps: int, say: Callable[[str], None]) -> None:
        self._steps, self._say = steps, say
        self._done, self._started, self._next_report = 0, 0.0, 0.0

    def tick(self) -> None:
        self._done += 1
        now = time.monotonic()
        if self._done == 1:
            self._started = now
            self._next_report = now + 10
        elif now > self._next_report or self._done == min(20, max(2, self._steps // 4)):
            self._next_report = now + _SAY_EVERY_S
            left = (now - self._started) / (self._done - 1) * (self._steps - self._done)
            self._say(f"Step {self._done:,} of {self._steps:,}; about {duration(left)} to go")
