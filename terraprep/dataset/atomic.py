"""Writing files that are whole or absent, whenever the process or the machine stops."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_PARTIAL = ".partial-"


@contextmanager
def replacing(path: Path, scratch: Path | None = None) -> Iterator[Path]:
    """Gives a temporary name to write to, and then syncs that file and renames it to `path`.

    The temporary file lies beside `path`, or in `scratch`.
    """
    partial = (scratch or path.parent) / f"{_PARTIAL}{uuid.uuid4().hex}{path.suffix}"
    partial.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        path.parent.mkdir(exist_ok=True)
        partial.replace(path)
    except OSError as error:
        error.filename = error.filename and path  # Not the temporary name.
        raise
    finally:
        partial.unlink(missing_ok=True)


def clear_partials(folder: Path) -> None:
    """Deletes the temporary files of a killed run. Call it only while holding the folder's lock."""
    for path in folder.glob(f"{_PARTIAL}*"):
        path.unlink()


def write_bytes(path: Path, data: bytes, scratch: Path | None = None) -> None:
    """Writes a file through `replacing`."""
    with replacing(path, scratch) as partial:
        partial.write_bytes(data)


def write_json(path: Path, document: Any) -> None:
    """Writes indented JSON through `replacing`."""
    write_bytes(path, json.dumps(document, indent=2).encode() + b"\n")
