"""The options that make a recipe, for every command that takes one."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from terraprep.recipe.option import Group
from terraprep.recipe.options import OPTIONS

Command = TypeVar("Command", bound=Callable[..., Any])

_manifest = click.option(
    "--manifest",
    metavar="FILE",
    help="A TOML file that holds the options below, or an earlier dataset's folder.",
)


def recipe_options(*groups: Group) -> Callable[[Command], Command]:
    """Returns a decorator that gives a command `--manifest` and the options of these groups."""

    def decorate(command: Command) -> Command:
        chosen = [each for group in groups for each in OPTIONS.values() if each.group == group]
        for option in reversed(chosen):
            command = click.option(
                f"--{option.flag}",
                option.name,
                type=next(filter(option.holds, (int, float, bool)), str),
                is_flag=option.holds(bool),
                default=None,
                multiple=option.repeats,
                metavar=option.metavar,
                help=f"{option.help} May be repeated." if option.repeats else option.help,
            )(command)
        return _manifest(command)

    return decorate
