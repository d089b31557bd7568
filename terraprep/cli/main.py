import atexit
import gc
import os
from typing import Any

import click

from terraprep import __version__
from terraprep.cli.align import align
from terraprep.cli.crop import crop
from terraprep.cli.demo import demo
from terraprep.cli.import_ import import_
from terraprep.cli.overlay import overlay
from terraprep.cli.publish import publish
from terraprep.cli.report import report
from terraprep.cli.verify import verify
from terraprep.dataset.command_line import refuse_repeats
from terraprep.errors import errors_as_messages


class _Commands(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, words = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            refuse_repeats(command, words)
        return name, command, words

    def invoke(self, ctx: click.Context) -> Any:
        with errors_as_messages():
            return super().invoke(ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="terraprep")
def main() -> None:
    """Turn field imagery into a labelled, plot-disjoint dataset.

    \b
    Try it without data:
        terraprep demo
    """
    # Each of these saves a short run over a tenth of a second: BLAS threads that would only spin
    # as NumPy loads, and a last search for cycles among objects that go with the process anyway.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    atexit.register(gc.freeze)


for command in (align, crop, demo, import_, overlay, publish, report, verify):
    main.add_command(command)
