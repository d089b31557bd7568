"""A check for every command. It is here because the baselines import nothing else of ours."""

from collections.abc import Sequence
from copy import copy

import click


def refuse_repeats(command: click.Command, words: Sequence[str]) -> None:
    """Refuses two values for an option that takes one, of which click would keep the last."""
    twins = [copy(param) for param in command.params]
    single = [each for each in twins if isinstance(each, click.Option) and not each.multiple]
    for option in single:
        option.multiple = True
    probe = click.Command(command.name, params=twins)
    context = click.Context(probe, resilient_parsing=True)  # The command reports other mistakes.
    given = probe.make_parser(context).parse_args(list(words))[0]
    for option in single:
        typed = given.get(str(option.name), [])
        if len(set(typed)) > 1 and len({option.type(each, option) for each in typed}) > 1:
            if option.secondary_opts:
                fault = f"{option.opts[0]} and {option.secondary_opts[0]} are both given"
            else:
                values = " and ".join(map(repr, dict.fromkeys(typed)))
                fault = f"{option.opts[0]} takes one value, and is given {values}"
            raise click.UsageError(f"{fault}. Keep one of them.")
