"""The transfer that a season needs, written as a shell script that carries it out."""

import os
import shlex
import shutil
import sys
import textwrap

import click
from click.core import ParameterSource
from rich import filesize

from terraprep.crop.transfer import FRAME_BYTES, Transfer
from terraprep.dataset.files import INFO
from terraprep.recipe.recipe import Recipe

# Plain sh. The brackets keep `set -e` from closing a terminal into which the loop is pasted.
# Globus retries a missing folder until its deadline, unless it is told to skip it. A day that
# gave no crop stays until there is a dataset to count its captures.
_LOOP = """\
(
set -eu
archive=e8feaff4-96cd-11ea-bf90-0e6cccbb0103:/season-{season}/Level_1/rgb_geotiff
here=${{HERE:-$(globus endpoint local-id)}}:$PWD
staged=terraprep-staging/Level_1/rgb_geotiff
cropped=
mkdir -p $staged
globus ls "$archive/" >/dev/null
globus ls "$here/$staged/" >/dev/null
for day in \\
{days}
do
    task=$(globus transfer --recursive {lenses} --exclude '*' \\
        --skip-source-errors --sync-level checksum --jmespath task_id --format unix \\
        "$archive/$day" "$here/$staged/$day")
    globus task wait "$task"
    [ -d $staged/$day ] || {{ echo "The archive has no folder for $day." >&2; continue; }}
    {crop} --source terraprep-staging/ || [ $? -eq 3 ]
    cropped="$cropped $staged/$day"
    if [ -e {info} ]; then rm -r $cropped; cropped=; fi
done
)"""
_ADVICE = (
    "The loop below copies a day with Globus, crops it, and frees the space. Run `globus login` "
    "first. Set HERE to the ID of the collection that holds this folder, unless that is this "
    "machine's Globus Connect Personal. If the loop stops, this dry run lists the days that are "
    "left. To go past a day that cannot be cropped, take it out of the loop's list."
)


def staging_script(finding: str, transfer: Transfer, recipe: Recipe, context: click.Context) -> str:
    """Returns `finding` and the days to copy as comments, and then the loop that stages them."""
    facts = [
        *_wrapped(finding),
        f"From {recipe.first_day} to {recipe.last_day}, the dataset needs these days:",
        "",
        *_table(transfer),
        "",
    ]
    for heading, days in (
        ("Never flown", transfer.never_flown),
        ("Already in the dataset", transfer.already_read),
    ):
        facts += _wrapped(f"{heading}: {', '.join(days)}.") if days else []
    if str(recipe.last_day) > (last_counted := max(recipe.field.site.archive_days)):
        facts.append(f"The archive's published counts end on {last_counted}.")
    if not transfer.captures:
        return _commented([*facts, "There is nothing to transfer."])
    facts += [f"Sizes are estimates, at {filesize.decimal(FRAME_BYTES, precision=0)} a frame.", ""]
    loop = _LOOP.format(
        season=recipe.options.season,
        days=" \\\n".join(f"    {line}" for line in _wrapped(" ".join(transfer.captures))),
        lenses=" ".join(f"--include '*_{camera}.tif'" for camera in recipe.wanted.cameras),
        crop=shlex.join(_crop_command(context)),
        info=shlex.quote(os.path.join(os.path.expanduser(context.params["out"]), INFO)),
    )
    return f"{_commented(facts + _wrapped(_ADVICE))}\n{loop}"


def _table(transfer: Transfer) -> list[str]:
    total = f"{len(transfer.captures)} days", sum(transfer.captures.values())
    return [
        f"{name:>12} {count:>9,} captures {count * transfer.capture_bytes / 1e12:>7.2f} TB"
        for name, count in (*transfer.captures.items(), total)
    ]


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, 90, break_on_hyphens=False)


def _commented(lines: list[str]) -> str:
    return "\n".join(f"# {line}".rstrip() for line in lines)


def _crop_command(context: click.Context) -> list[str]:
    """Returns the command as it was typed, less --dry-run and --source."""
    words = ["terraprep"] if shutil.which("terraprep") else [sys.executable, "-m", "terraprep"]
    words.append("crop")
    for name, option in ((str(option.name), option) for option in context.command.params):
        is_typed = context.get_parameter_source(name) is ParameterSource.COMMANDLINE
        if is_typed and name not in ("dry_run", "source"):
            for value in context.params[name] if option.multiple else [context.params[name]]:
                words += [option.opts[0]] if value is True else [option.opts[0], str(value)]
    return words
