"""The options that the commands share, and the class that turns their errors into messages."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from baselines.models.settings import Hardware, Settings
from terraprep.dataset import errors_as_messages
from terraprep.dataset.command_line import refuse_repeats

Decorator = Callable[[Any], Any]
_OPTIONAL_MODULES = {"torch", "torchvision", "timm", "sklearn", "scipy", "matplotlib"}
_POSITIVE = click.IntRange(1)


class Command(click.Command):
    """A command that reports a user's mistake or a missing library without a traceback."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        refuse_repeats(self, args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with errors_as_messages():
                return super().invoke(ctx)
        except ModuleNotFoundError as error:
            if error.name not in _OPTIONAL_MODULES:
                raise
            remedy = 'In the repository, run: pip install ".[baselines]"'
            raise click.ClickException(f"The baselines need {error.name}. {remedy}") from None


def _together(*options: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def _passed_as(name: str, kind: type[Hardware | Settings]) -> Decorator:
    """Gathers the options that are fields of `kind` into one argument of the command."""

    def apply(command: Any) -> Any:
        @wraps(command)
        def call(**options: Any) -> Any:
            values = {field.name: options.pop(field.name, None) for field in fields(kind)}
            given = {key: value for key, value in values.items() if value is not None}
            return command(**options, **{name: kind(**given)})

        return call

    return apply


data = click.option("--data", default="data/", show_default=True, help="A folder or a Hub id.")
flips = click.option("--flips/--no-flips", default=None, help="Average four flips at test time.")
training = _together(
    _passed_as("settings", Settings),
    data,
    click.option(
        "--backbone",
        metavar="NAME",
        help="Any timm model.  [default: resnet50.tv_in1k; forest resnet18.tv_in1k]",
    ),
    click.option("--pretrained/--no-pretrained", default=None, help="[default: pretrained]"),
    click.option(
        "--size", type=click.IntRange(64), help="A view's side.  [default: 512; forest 231]"
    ),
    click.option("--epochs", type=_POSITIVE, help="[default: 20]"),
    click.option("--batch", type=_POSITIVE, help="Images a step, over all GPUs.  [default: 30]"),
    click.option("--seed", type=click.IntRange(0, 10**6), help="[default: 0]"),
    flips,
)
finished_run = _together(
    click.argument("run", type=click.Path(path_type=Path)),
    click.option("--data", help="A folder or a Hub id.  [default: the run's]"),
    flips,
)
inference_hardware = _together(
    _passed_as("hardware", Hardware),
    click.option("--device", type=click.Choice(["cuda", "mps", "cpu"]), help="[default: the best]"),
    click.option("--precision", type=click.Choice(["bfloat16", "float16", "float32"])),
    click.option(
        "--cache", metavar="FOLDER", help="Resized images.  [default: ~/.cache/terraprep]"
    ),
)
hardware = _together(
    inference_hardware,
    click.option("--micro-batch", type=_POSITIVE, help="Images at once.  [default: what fits]"),
    click.option("--compile/--no-compile", default=None, help="[default: for long runs on a GPU]"),
    click.option("--workers", type=click.IntRange(0), help="Processes that load images."),
)
