"""Files that are whole or absent, whenever the process is killed."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_PARTIAL = ".partial-"


@contextmanager
def replacing(path: Path, scratch: Path | None = None) -> Iterator[Path]:
    """Another name to write to, beside `path` or in `scratch`, which takes its place at the end."""
    partial = (scratch or path.parent) / f"{_PARTIAL}{uuid.uuid4().hex}{path.suffix}"
    partial.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield partial
        path.parent.mkdir(exist_ok=True)
        partial.replace(path)
    except OSError as error:
        error.filename = error.filename and path  # The user knows no other name.
        raise
    finally:
        partial.unlink(missing_ok=True)


def clear_partials(folder: Path) -> None:
    """Those that a killed run left. Call it only while holding the folder's lock."""
    for path in folder.glob(f"{_PARTIAL}*"):
        path.unlink()


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(data)


def write_json(path: Path, document: Any) -> None:
    write_bytes(path, json.dumps(document, indent=2).encode() + b"\n")
