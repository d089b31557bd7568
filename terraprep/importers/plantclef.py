"""PlantCLEF and ImageCLEF's plant task: each photograph has an XML sidecar."""

import math
import re
from contextlib import suppress
from datetime import date, datetime
from pathlib import PurePosixPath
from xml.etree import ElementTree

from terraprep.dataset.skipped import Skip
from terraprep.importers.copy import Contents, Copy, Record, Unreadable

MAX_XML_BYTES = 1 << 20  # Real ones hold about 1 kB.

_DATE_FORMATS = ("%d/%m/%y", "%d/%m/%Y", "%Y-%m-%d")
_SPLIT_WORD = re.compile(r"(?<![a-z])(train|test)(?:ing)?(?![a-z])")


def sidecars(copy: Copy) -> dict[PurePosixPath, PurePosixPath]:
    """Returns the XML sidecar of each image that has one."""
    files = {path.with_suffix(""): path for path in copy.files if path.suffix.lower() == ".xml"}
    return {
        image: files[stem] for image in copy.images() if (stem := image.with_suffix("")) in files
    }


def read_plantclef(copy: Copy) -> Contents:
    contents = Contents(
        name="plantclef",
        description="Photographs of plants from the ImageCLEF and LifeCLEF plant identification "
        "task, labelled by that task's contributors. The images and the split are the copy's own.",
        limits=[
            "The `cultivar` column holds the task's `ClassId`, which stands for a species.",
            "Images of one `observation` show one plant. Keep them together in any further split.",
        ],
        citations=["The ImageCLEF and LifeCLEF plant task; `author` credits each photograph."],
        recipe={"layout": "plantclef"},
    )
    paired = sidecars(copy)
    for image in copy.images():
        if image not in paired:
            contents.skips.append(Skip(str(image), "it has no XML sidecar"))
            continue
        try:
            contents.records.append(_record(copy, image, paired[image]))
        except Unreadable as error:
            contents.skips.append(Skip(str(paired[image]), str(error)))
    lone = {path for path in copy.files if path.suffix.lower() == ".xml"} - set(paired.values())
    contents.skips += (Skip(str(path), "its image is missing") for path in lone)
    contents.classes = sorted({record.label for record in contents.records if record.label})
    return contents


def _record(copy: Copy, image: PurePosixPath, sidecar: PurePosixPath) -> Record:
    try:
        root = ElementTree.fromstring(copy.read(sidecar, MAX_XML_BYTES))
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise Unreadable(f"the XML is cut short or malformed ({error})") from None
    tags = {
        tag.tag.rpartition("}")[2].lower(): text
        for tag in root
        if (text := " ".join((tag.text or "").split()))
    }
    name = tags.get("filename", image.name)
    if PurePosixPath(name).stem.lower() != image.stem.lower():
        raise Unreadable(f"it describes {name}, not {image.name}")
    split = _split(copy, image, tags.get("learntag", ""))
    if split == "train" and "classid" not in tags:
        raise Unreadable("it has no ClassId")
    columns = {
        "original_name": name,
        "observation": tags.get("observationid") or tags.get("individualplantid"),
        "content": tags.get("content"),
        "author": tags.get("author"),
        "vote": _vote(tags["vote"]) if "vote" in tags else None,
        "date": _date(tags.get("date", "")),
    }
    return Record(image, split, tags.get("classid"), columns)


def _split(copy: Copy, image: PurePosixPath, learn_tag: str) -> str:
    """Finds the split. A folder `test` outranks the sidecar, which outranks `test_download`."""
    folders = image.parent.parts[::-1]
    exact = (folder for folder in folders if _SPLIT_WORD.fullmatch(folder.lower()))
    for name in (*exact, learn_tag, *folders, copy.name):
        words = re.sub(r"(?<=[a-zA-Z])(?=[A-Z][a-z])", " ", name).lower()
        if len(splits := set(_SPLIT_WORD.findall(words))) == 1:
            return str(splits.pop())
    return "train"


def _vote(text: str) -> float:
    with suppress(ValueError):
        if math.isfinite(vote := float(text.replace(",", "."))):
            return vote
    raise Unreadable(f"its Vote is {text!r}, not a number")


def _date(text: str) -> date | None:
    for spelling in _DATE_FORMATS:
        with suppress(ValueError):
            return datetime.strptime(text, spelling).date()
    return None
