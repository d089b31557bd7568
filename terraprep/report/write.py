"""Writing the report as one HTML file."""

import base64
import hashlib
import os
from importlib.resources import files
from pathlib import Path
from string import Template

import orjson

from terraprep.dataset.atomic import write_bytes
from terraprep.dataset.files import REPORT, require_replaceable
from terraprep.dataset.opening import open_dataset
from terraprep.dataset.skipped import printable
from terraprep.errors import os_errors_explained
from terraprep.parallel import OnProgress, ignore_progress, worker_count
from terraprep.report.contents import page_contents

_SCRIPTS = ("common", "crops", "field", "coverage", "growth", "quality", "audit", "page")
_MARK = b'<meta name="generator" content="terraprep">'


def write_report(
    folder: str | os.PathLike[str] = "data",
    out: str | os.PathLike[str] | None = None,
    *,
    workers: int | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Path:
    """Writes the report and returns its path. It links to the images, and embeds all else."""
    dataset = open_dataset(folder)
    page = dataset.path / REPORT / "index.html" if out is None else Path(out).expanduser()
    with os_errors_explained(page):
        require_replaceable(page, "report", _MARK, ".html")
        contents = page_contents(dataset, page.parent, worker_count(workers), on_progress)
        root = os.path.relpath(os.path.abspath(dataset.path), os.path.abspath(page.parent))
        # Escaping `<` stops any text from closing the script element. The scripts set only text.
        data = orjson.dumps(contents | {"root": printable(root)}).replace(b"<", rb"\u003c")
        script = "".join(_asset(f"{name}.js") for name in _SCRIPTS)
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        html = Template(_asset("page.html")).substitute(
            style=_asset("page.css"), script=script, digest=digest, data=data.decode()
        )
        write_bytes(page, html.encode())
    return page


def _asset(name: str) -> str:
    return files("terraprep.report").joinpath("page", name).read_text(encoding="utf-8")
