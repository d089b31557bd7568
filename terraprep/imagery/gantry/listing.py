"""Finding the captures, archives and mosaics in the sources, without opening a file."""

import os
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

from terraprep.dataset.skipped import Skip, printable
from terraprep.geometry.camera import Camera
from terraprep.imagery.gantry import names
from terraprep.imagery.gantry.capture_time import CAPTURE_NAME, capture_in, time_of
from terraprep.imagery.gantry.folder import frames_in
from terraprep.imagery.gantry.frame import AbsentFrame, Frame
from terraprep.imagery.gantry.geotiff import GeoTiffFrame
from terraprep.imagery.gantry.raw import RawFrame
from terraprep.storage.source import File as File
from terraprep.storage.source import Folder, Source

NO_TIME = "its path has no capture time, such as 2017-06-09__11-27-15-120"
_PREFERENCE = (RawFrame, GeoTiffFrame, AbsentFrame)


@dataclass(frozen=True, slots=True)
class Wanted:
    cameras: tuple[Camera, ...]
    first_day: str  # Year first, so that they compare as text.
    last_day: str

    def has_day(self, capture: str) -> bool:
        return self.first_day <= capture[:10] <= self.last_day


@dataclass(slots=True)
class Capture:
    """Every copy of one lens's frame at one moment, the preferred first."""

    name: str
    camera: Camera
    frames: list[Frame] = field(default_factory=list)
    signature: int = 0  # Changes when one of its files is added, removed or rewritten.
    has_image: bool = False

    @property
    def image_id(self) -> str:
        return f"{self.name}_{self.camera}"


@dataclass(slots=True)
class Listing:
    captures: list[Capture] = field(default_factory=list)
    archives: list[File] = field(default_factory=list)
    rasters: list[File] = field(default_factory=list)
    other_days: Counter[str] = field(default_factory=Counter)  # Captures outside the dates.
    other_archives: int = 0  # Outside the dates.
    other_products: list[str] = field(default_factory=list)  # The gantry's, and not frames.
    unusable: list[Skip] = field(default_factory=list)  # What belongs to no capture.
    folders: set[str] = field(default_factory=set)  # All but the captures' own.


def list_sources(
    sources: Sequence[Source], wanted: Wanted, on_found: Callable[[int], None]
) -> Listing:
    lister = _Lister(wanted)
    for source in dict.fromkeys(sources):
        for folder in source.walk(lister.should_enter):
            lister.add(source, folder)
            on_found(len(lister.captures))
    listing = lister.listing
    listing.captures = [lister.captures[key] for key in sorted(lister.captures)]
    for capture in listing.captures:
        if len(capture.frames) > 1:
            capture.frames.sort(key=lambda frame: (_PREFERENCE.index(type(frame)), frame.path))
    listing.unusable = sorted({Skip(printable(path), why) for path, why in listing.unusable})
    listing.other_days = Counter(name[:10] for name in lister.outside)
    listing.archives, listing.rasters = _distinct(listing.archives), _distinct(listing.rasters)
    return listing


def capture_of(path: str) -> str | None:
    name = capture_in(path)
    try:
        return name if name and time_of(name) else None
    except ValueError:
        return None


class _Lister:
    def __init__(self, wanted: Wanted) -> None:
        self._wanted = wanted
        self.listing = Listing()
        self.captures: dict[str, Capture] = {}
        self.outside: set[str] = set()

    def should_enter(self, folder: str) -> bool:
        if CAPTURE_NAME.fullmatch(folder):
            return self._within_dates(folder)
        return folder.lower() not in names.OTHER_PRODUCTS

    def add(self, source: Source, folder: Folder) -> None:
        is_captures = capture_in(folder.path) is not None
        if not is_captures:
            self.listing.folders.add(printable(folder.path))
        # Within a capture's folder, a worker reports a file's fault if it matters.
        for path, reason in folder.faults:
            if not is_captures or path == folder.path:
                self.listing.unusable.append(Skip(path, reason))
        found = frames_in(source, folder.path, folder.names, self._wanted.cameras)
        if folder.is_empty and CAPTURE_NAME.fullmatch(os.path.basename(folder.path[:-1])):
            reason = "the capture's folder is empty"
            found = (
                (AbsentFrame(source, folder.path, c, reason), []) for c in self._wanted.cameras
            )
        for frame, files in found:
            self._add_frame(frame, folder, files)
        for name in folder.names:
            if not name.endswith((".bin", ".json")) and not names.GEOTIFF.fullmatch(name):
                self._add_file(source, folder, name)

    def _add_frame(self, frame: Frame, folder: Folder, files: list[str]) -> None:
        has_image = frame.path[len(folder.path) :] in files
        name = capture_of(frame.path)
        if name is None and has_image:
            self.listing.unusable.append(Skip(frame.path, NO_TIME))
        if name is None or not self._within_dates(name):
            return
        capture = Capture(name, frame.camera)
        capture = self.captures.setdefault(capture.image_id, capture)
        capture.frames.append(frame)
        capture.has_image |= has_image
        for file in files:
            capture.signature += zlib.crc32(os.fsencode(f"{file}/{folder.version(file)}"))

    def _add_file(self, source: Source, folder: Folder, name: str) -> None:
        path = folder.path + name
        if names.is_archive(name):
            if self._may_have_days(path):
                self.listing.archives.append(File(source, path))
            else:
                self.listing.other_archives += 1
        elif names.is_unread_archive(name):
            self.listing.unusable.append(
                Skip(path, "only whole .tar and .tar.gz archives are read")
            )
        elif names.is_raster(
            name, None if source.location(path) == source.location() else folder.names
        ):
            if not names.is_gantry_product(path):
                stem = name.rpartition(".")[0]
                beside = tuple(other for other in folder.names if other.startswith(stem))
                self.listing.rasters.append(File(source, path, beside))
            elif len(self.listing.other_products) < 10:
                self.listing.other_products.append(path)

    def _may_have_days(self, archive: str) -> bool:
        """A scan is named for the day that it starts, and may run past midnight."""
        try:
            day = date.fromisoformat(names.SCAN_DAY.fullmatch(archive)[1])  # type: ignore[index]
        except (TypeError, ValueError):
            return True
        return any(self._wanted.has_day(str(day + timedelta(later))) for later in (0, 1))

    def _within_dates(self, capture: str) -> bool:
        within = self._wanted.has_day(capture)
        if not within:
            self.outside.add(capture)
        return within


def _distinct(files: Iterable[File]) -> list[File]:
    """One source may lie within another."""
    ordered = sorted(files, key=lambda file: (file.path, file.source.location()))
    return list({file.source.location(file.path): file for file in ordered}.values())
