"""The dataset card, `README.md`: the folder's own, and the text that publishers adapt."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from terraprep.dataset.archive_days import day_lines, verdict
from terraprep.dataset.files import CARD, replace_file
from terraprep.dataset.flights import HEADINGS, flight_rows
from terraprep.dataset.info import DatasetInfo
from terraprep.dataset.schema import CARRIED, COLUMNS, IMPORT_COLUMNS

SYNTHETIC_NOTICE = (
    "> **Synthetic data.** terraprep drew these images. They show no real plant, and the cultivar "
    "names only mark places in the field. Use them to try the tools, never for results."
)
_UNFINISHED = "> **Unfinished.** The run that makes this dataset has not ended. Run it again."


def write_card(folder: Path, info: DatasetInfo, columns: Iterable[str]) -> None:
    # No `configs:` here: in a local card, it makes `load_dataset` serve stale rows.
    use = [load_example("path/to/this/folder"), column_table(columns)]
    text = front_matter(info) + card_body(info, {"Use": use, "Rebuild": rebuild(info)})
    replace_file(folder, CARD, text.encode())


def front_matter(info: DatasetInfo, **more: Any) -> str:
    """Returns the card's YAML header, with `more` as further keys."""
    header = {
        "pretty_name": info.name,
        "license": (info.licence or "unknown").lower(),
        "task_categories": ["image-classification"],
        "tags": ["agriculture", "terraprep", *(["synthetic"] if info.synthetic else [])],
        **more,
    }
    # JSON is valid YAML, and its quotes stop text from being read as a number or a boolean.
    lines = (f"{key}: {json.dumps(value)}\n" for key, value in header.items())
    return "".join(["---\n", *lines, "---\n\n"])


def card_body(info: DatasetInfo, sections: Mapping[str, Sequence[str]], picture: str = "") -> str:
    """Returns the card's Markdown, with `sections` between the counts and the limits."""
    counts = (
        (split, f"{count.images:,}", f"{count.plots:,}", f"{count.classes} of {len(info.classes)}")
        for split, count in info.counts.items()
    )
    licence = info.licence or "that of the images that it was made from"
    closing = {
        "Limits": [_bullets(info.limits)],
        "Licence and credit": [f"Licence: {licence}.", _bullets(info.citations)],
    }
    blocks = [
        f"# {escaped(info.name)}",
        SYNTHETIC_NOTICE if info.synthetic else "",
        "" if info.finished else _UNFINISHED,
        info.description,
        picture,
        markdown_table(("Split", "Images", "Known plots", "Classes with images"), counts),
    ]
    if info.finished and info.label_check:
        blocks += ["## Check of the labels", escaped(str(info.label_check))]
    if info.flights:
        rows = ([*map(escaped, row)] for row in flight_rows(info.flights))
        blocks += ["## Flights", markdown_table(HEADINGS, rows)]
    if info.finished and (days := info.archive_days):
        blocks += ["## Days", verdict(days), _bullets(day_lines(days))]
    for title, section in {**sections, **closing}.items():
        blocks += [f"## {title}", *section]
    return "\n\n".join(filter(None, blocks)) + "\n"


def load_example(path: str) -> str:
    return f"```python\nimport datasets\n\ndata = datasets.load_dataset({json.dumps(path)})\n```"


def rebuild(info: DatasetInfo) -> list[str]:
    """Returns the paragraphs that say how to make the dataset again."""
    return [f"With terraprep {info.tool_version} and the same inputs:", f"    {info.command}"]


def column_table(columns: Iterable[str]) -> str:
    meanings = {name: meaning for name, (_, meaning) in (COLUMNS | IMPORT_COLUMNS).items()}
    meanings["image"] = "The picture"
    rows = ((escaped(name), meanings.get(name, CARRIED)) for name in columns)
    return markdown_table(("Column", "Meaning"), rows)


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in lines)


def escaped(text: str) -> str:
    """Escapes text so that Markdown shows it as it is, on one line."""
    special = r"[\\`*\[\]<>|&#!$~]|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(special, lambda match: f"&#{ord(match[0])};", " ".join(text.split()))


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)
