"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import click
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from terraprep.parallel import OnProgress

_LOG_EVERY_S = 30.0
_FIRST_LOG_S = 2.0
_DRAW_EVERY_S = 0.2


@contextmanager
def progress(activity: str, unit: str = "images") -> Iterator[OnProgress]:
    display = _Display(activity, unit)
    try:
        yield display.update
    finally:
        display.close()


class _Display:
    def __init__(self, activity: str, unit: str) -> None:
        self._activity, self._unit = activity, unit
        console = Console(stderr=True)
        self._on_terminal = console.is_terminal
        self._bar = Progress(
            BarColumn(bar_width=16),
            TextColumn("{task.description}"),
            console=console,
            auto_refresh=False,
        )
        self._task = self._bar.add_task("", total=None)
        self._started = self._next_show = 0.0
        self._total: int | None = -1

    def update(self, done: int, total: int | None) -> None:
        now, on_terminal = time.monotonic(), self._on_terminal
        if total != self._total:
            self._total, self._started = total, now
            self._next_show = now + (_DRAW_EVERY_S if on_terminal else _FIRST_LOG_S)
        is_over = bool(total) and done == total
        if now < self._next_show and not is_over:
            return
        self._next_show = now + (_DRAW_EVERY_S if on_terminal else _LOG_EVERY_S)
        text = self._text(done, total, now - self._started)
        if not on_terminal:
            click.echo(text, err=True)
            return
        self._bar.start()
        self._bar.update(self._task, description=text, completed=done, total=total or None)
        self._bar.refresh()
        if is_over:
            self.close()

    def close(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def _text(self, done: int, total: int | None, elapsed_s: float) -> str:
        if total is None:
            return f"Listing: {done:,} {self._unit} found"
        if not total:
            return f"{self._activity}: {done:,} {self._unit}, {done / (elapsed_s or 1):,.1f}/s"
        text = f"{self._activity}: {done:,} of {total:,} {self._unit}"
        if not (done and elapsed_s):
            return text
        left = timedelta(seconds=round(elapsed_s * (total - done) / done))
        return f"{text}, {done / elapsed_s:,.1f}/s, {left} left"
