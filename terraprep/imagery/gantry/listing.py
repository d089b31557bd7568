"""Finding the gantry's captures and archives in a source's folders, without opening a file."""

import os
import zlib
from collections import Counter
from collections.abc import Callable
from datetime import date, timedelta

from terraprep.dataset.skipped import Skip
from terraprep.imagery.gantry import day_of, image_id, names, scene_id
from terraprep.imagery.gantry.capture import Capture, Gantry
from terraprep.imagery.gantry.capture_time import CAPTURE_NAME
from terraprep.imagery.gantry.folder import NO_TIME, frames_in, scene_in
from terraprep.imagery.gantry.frame import AbsentFrame, Frame
from terraprep.imagery.gantry.geotiff import GeoTiffFrame
from terraprep.imagery.gantry.raw import RawFrame
from terraprep.imagery.scene import SceneId
from terraprep.recipe.wanted import Wanted
from terraprep.storage.source import File, Folder, Source

_PREFERENCE = (RawFrame, GeoTiffFrame, AbsentFrame)


class FrameLister:
    """Collects what belongs to the gantry while the sources are walked."""

    def __init__(self, wanted: Wanted, gantry: Callable[[], Gantry]) -> None:
        self._wanted, self._gantry = wanted, gantry
        self._captures: dict[str, Capture] = {}
        self._outside: set[SceneId] = set()
        self.archives: list[File] = []
        self.other_archives = 0  # Outside the dates.
        self.other_products: set[str] = set()  # The names of folders that were not entered.
        self.unusable: list[Skip] = []  # What belongs to no capture.

    @property
    def found(self) -> int:
        return len(self._captures)

    @property
    def other_days(self) -> Counter[str]:
        """Returns the number of captures on each day outside the recipe's dates."""
        return Counter(str(scene.day) for scene in self._outside)

    def should_enter(self, folder: str) -> bool:
        if CAPTURE_NAME.fullmatch(folder):
            return self._wanted.has_day(day_of(folder)) or self._is_wanted(scene_id(folder))
        if folder.lower() in names.OTHER_PRODUCTS:
            self.other_products.add(folder)
        return folder not in self.other_products

    def add(self, source: Source, folder: Folder) -> list[str]:
        """Takes a folder's frames and archives, and returns the names of its other files."""
        found = frames_in(source, folder.path, folder.names, self._wanted.cameras)
        if folder.is_empty and CAPTURE_NAME.fullmatch(os.path.basename(folder.path[:-1])):
            reason = "the capture's folder is empty"
            found = (
                (AbsentFrame(source, folder.path, c, reason), []) for c in self._wanted.cameras
            )
        for frame, files in found:
            self._add_frame(frame, folder, files)
        others = []
        for name in folder.names:
            if name.endswith((".bin", ".json")) or names.GEOTIFF.fullmatch(name):
                continue
            if names.is_archive(name):
                self._add_archive(File(source, folder.path + name))
            elif names.is_unread_archive(name):
                reason = "only whole .tar and .tar.gz archives are read"
                self.unusable.append(Skip(folder.path + name, reason))
            else:
                others.append(name)
        return others

    def captures(self) -> list[Capture]:
        """Returns the captures in order of time, each with its preferred copy first."""
        return [self._captures[image] for image in sorted(self._captures)]

    def _add_frame(self, frame: Frame, folder: Folder, files: list[str]) -> None:
        has_image = frame.path[len(folder.path) :] in files
        scene = scene_in(frame.path)
        if scene is None and has_image:
            self.unusable.append(Skip(frame.path, NO_TIME))
        if scene is None or not self._is_wanted(scene):
            return
        # The signature changes when one of the files is added, removed or rewritten.
        signature = 0
        for file in files:
            signature += zlib.crc32(f"{file}/{folder.version(file)}".encode(errors="replace"))
        image = image_id(scene, frame.camera)
        if capture := self._captures.get(image):
            capture.frames.append(frame)
            capture.frames.sort(key=lambda frame: (_PREFERENCE.index(type(frame)), frame.path))
            capture.signature = (capture.signature or 0) + signature
            capture.has_pixels |= has_image
        else:
            self._captures[image] = Capture(
                scene, image, [frame], self._gantry(), signature, has_image
            )

    def _add_archive(self, archive: File) -> None:
        """Keeps an archive unless its name says that it is of other days."""
        try:
            start = date.fromisoformat(names.SCAN_DAY.fullmatch(archive.path)[1])  # type: ignore[index]
            days = [start, start + timedelta(1)]  # A scan may run past midnight.
        except (TypeError, ValueError):
            days = []
        if not days or any(self._wanted.has_day(str(day)) for day in days):
            self.archives.append(archive)
        else:
            self.other_archives += 1

    def _is_wanted(self, scene: SceneId) -> bool:
        is_wanted = self._wanted.has_day(str(scene.day))
        if not is_wanted:
            self._outside.add(scene)
        return is_wanted
