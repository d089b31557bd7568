"""Options that several commands share."""

import click


class _Folder(click.types.StringParamType):
    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if not value:  # Most likely an unset shell variable, and not the current folder.
            self.fail("it is empty. Name a folder.", param, ctx)
        return value


FOLDER = _Folder()

workers = click.option(
    "--workers", type=int, metavar="N", help="Cores to use.  [default: every core allotted]"
)
out = click.option(
    "--out", type=FOLDER, default="data/", show_default=True, metavar="FOLDER", help="The dataset."
)
dataset = click.argument("dataset", type=FOLDER, default="data/")
source = click.option(
    "--source",
    type=FOLDER,
    multiple=True,
    metavar="PATH|URL",
    help="Frames, .tar or .tar.gz scans, or mosaics, at any depth; may be repeated.  "
    "[default: $TERRAPREP_SOURCE, then ./season-N]",
)
