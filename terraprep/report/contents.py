"""Gathering everything that the page shows into one JSON document."""

import re
from collections import Counter, defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pyarrow.compute as pc

from terraprep.dataset.audit import read_audit
from terraprep.dataset.files import REPORT, SPLITS, is_inside
from terraprep.dataset.opening import Dataset
from terraprep.dataset.reader import fingerprint
from terraprep.dataset.skipped import read_skipped
from terraprep.dataset.split_tables import values
from terraprep.parallel import OnProgress
from terraprep.report.catalogue import FIGURES, Catalogue, catalogue_of
from terraprep.report.choices import growth_sheets, worst_crops
from terraprep.report.field_map import field_map
from terraprep.report.thumbnails import thumbnails

_MOST_THUMBNAILS = 3000  # Later sheets link to the crops themselves.
_MOST_SUSPECTS = 40
_EXAMPLES_PER_REASON = 50
_PARTICULARS = re.compile(r" \(.*\)|'[^']*'|(?<=^plot ).*?(?= (?:is|has|spans) )|\d[\d,.]*")


def page_contents(
    dataset: Dataset, page_folder: Path, workers: int, on_progress: OnProgress
) -> dict[str, Any]:
    """Returns the document that the page's scripts read."""
    info, catalogue = dataset.info, catalogue_of(dataset)
    sheets, worst, paths = growth_sheets(catalogue), worst_crops(catalogue), catalogue.paths()
    audit = _audit(dataset, catalogue, page_folder)
    strips = [
        *worst.values(),
        *(row for suspect in audit.get("suspects", ()) for row in suspect["pictures"]),
        *(row for sheet in sheets for row in sheet["rows"]),
    ]
    shown = list(dict.fromkeys(n for strip in strips for n in strip if n >= 0))[:_MOST_THUMBNAILS]
    small = thumbnails(dataset.path, [paths[image] for image in shown], workers, on_progress)
    flags = pc.list_flatten(catalogue.table["flags"]).to_pylist()
    return {
        "name": info.name,
        "synthetic": info.synthetic,
        "finished": info.finished,
        "check": info.label_check and str(info.label_check),
        "objection": bool(info.label_check and info.label_check.verdict == "objects"),
        "classes": info.classes,
        "counts": info.counts,
        "unit": "plot" if catalogue.has_plots else "plant",
        "units": catalogue.units,
        "moments": catalogue.moments,
        "images": {
            "path": [path if is_inside(path) else "" for path in paths],
            "split": catalogue.split.tolist(),
            "label": catalogue.label.tolist(),
            "unit": catalogue.unit.tolist(),
            "moment": catalogue.moment.tolist(),
            **{name: catalogue.figure(name).round(3).tolist() for name in FIGURES},
        },
        "flags": dict(Counter(flags).most_common()),
        "field": field_map(dataset, catalogue),
        "sheets": sheets,
        "worst": worst,
        "audit": audit,
        "skipped": _skipped(dataset.path),
        "thumbnails": {str(n): data for n, data in zip(shown, small, strict=True) if data},
        "unreadable": small.count(None),
    }


def _audit(dataset: Dataset, catalogue: Catalogue, page_folder: Path) -> dict[str, Any]:
    audits = list(filter(None, map(read_audit, (page_folder, dataset.path / REPORT))))
    if not audits:
        return {"state": "absent"}
    listing = list(values(catalogue.table, "split", "image_id", "sha256", "label"))
    images = ((SPLITS[split], image, sha256, label) for split, image, sha256, label in listing)
    now = fingerprint(dataset.info.classes, images)
    audit = next((audit for audit in audits if audit.fingerprint == now), None)
    if audit is None:
        return {"state": "stale"}
    numbers = {image[1]: number for number, image in enumerate(listing)}
    flagged = [suspect.name for suspect in audit.flagged]
    suspects = [
        asdict(each) | {"pictures": [[numbers.get(i, -1) for i in row] for row in each.pictures]}
        for each in audit.to_show(_MOST_SUSPECTS)
    ]
    return {"state": "current", "notes": audit.notes, "flagged": flagged, "suspects": suspects}


def _skipped(folder: Path) -> list[dict[str, Any]]:
    by_reason = defaultdict(list)
    for skip in read_skipped(folder):
        by_reason[_PARTICULARS.sub("…", skip.reason)].append(list(skip))
    return [
        {
            "reason": skips[0][1] if len({reason for _, reason in skips}) == 1 else kind,
            "count": len(skips),
            "examples": skips[:_EXAMPLES_PER_REASON],
        }
        for kind, skips in sorted(by_reason.items(), key=lambda item: -len(item[1]))
    ]
