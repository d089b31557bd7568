"""Auditing a dataset, and writing `audit.json` and `audit.png`."""

from pathlib import Path

from baselines.auditing import findings
from baselines.auditing.appearance import image_features, side_px
from baselines.auditing.likeness import Likeness
from baselines.auditing.picture import draw_suspects
from baselines.auditing.ranking import rank
from baselines.auditing.sample import sample_of
from baselines.data.image_cache import ImageCache
from baselines.models.machine import Machine
from terraprep.dataset import TerraprepError, os_errors_explained
from terraprep.dataset.audit import Audit, write_audit
from terraprep.dataset.reader import Reader


def audit_dataset(reader: Reader, folder: Path, machine: Machine, backbone: str) -> Audit:
    sample = sample_of(reader)
    with os_errors_explained(folder):
        folder.mkdir(parents=True, exist_ok=True)  # Fails now, and not after the slow part.
        ranking = rank(sample, Likeness(sample, image_features(sample, reader, machine, backbone)))
        if not ranking.comparisons:
            raise TerraprepError(
                f"No {sample.noun} of {reader.info.name} is seen on a like date to both a "
                "replicate and another class. Add images of the same days or, for mosaics with no "
                "date, crop again with --date."
            )
        notes, suspects = findings.notes(sample, ranking), findings.suspects(sample, ranking)
        audit = Audit(reader.fingerprint, list(notes), list(suspects))
        cache, side = ImageCache(machine), side_px(sample)
        checksums = {row["image_id"]: row["sha256"] for unit in sample.units for row in unit.rows()}
        path, title = folder / "audit.png", f"Planting audit of {reader.info.name}"
        draw_suspects(path, title, sample.noun, audit, lambda i: cache.read(checksums[i], side))
        write_audit(folder, audit)
    return audit
