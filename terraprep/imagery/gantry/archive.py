"""A tar archive as an input: a stream of captures."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

from terraprep.dataset.skipped import printable
from terraprep.imagery.gantry.capture import Capture, Gantry
from terraprep.imagery.inputs import Ending, Input
from terraprep.imagery.scene import Scene, View
from terraprep.recipe.wanted import Wanted
from terraprep.storage.source import File


@dataclass(slots=True)
class Archive(Input):
    is_stream = True

    file: File
    gantry: Gantry
    wanted: Wanted
    key: str = ""
    done: frozenset[str] = frozenset()

    @classmethod
    def at(cls, file: File, gantry: Gantry, wanted: Wanted) -> "Archive":
        """Returns the archive in a file, under a key that changes when that file does."""
        identity = ascii((file.location, file.source.version(file.path)))
        return cls(file, gantry, wanted, hashlib.sha256(identity.encode()).hexdigest()[:16])

    @property
    def name(self) -> str:
        return printable(self.file.path)

    @property
    def images(self) -> tuple[()]:
        return ()

    def remainder(self, done: frozenset[str], worst_rank: int) -> "Archive":
        return replace(self, done=done)

    def scenes(self, with_pixels: bool) -> Iterator[Scene | Ending]:
        from terraprep.imagery.gantry.archive_scan import ArchiveScan  # Few runs need tarfile.
        from terraprep.storage.tar import BrokenArchive, CorruptArchive

        self.file.source.require_reachable()
        scan, fault = ArchiveScan(self, _gives_a_crop if with_pixels else None), None
        try:
            yield from scan
        except BrokenArchive as error:
            fault = error
        reason, is_corrupt = str(fault or ""), isinstance(fault, CorruptArchive)
        yield Ending(self.name, scan.other_days, scan.unusable, reason, is_corrupt)


def _gives_a_crop(capture: Capture) -> bool:
    return any(isinstance(planned, View) for planned in capture.plan())
