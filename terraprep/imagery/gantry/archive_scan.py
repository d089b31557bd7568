"""Reading the captures in a tar archive, in whatever order its members come."""

import io
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, BinaryIO

from terraprep.dataset.skipped import Skip, printable
from terraprep.imagery.gantry import image_id, names
from terraprep.imagery.gantry.capture import Capture
from terraprep.imagery.gantry.folder import NO_TIME, frames_in, scene_in
from terraprep.imagery.gantry.raw import RawFrame
from terraprep.imagery.gantry.raw_metadata import MAX_JSON_BYTES
from terraprep.imagery.scene import SceneId
from terraprep.storage.source import Files
from terraprep.storage.tar import BrokenArchive, Member, members

if TYPE_CHECKING:
    from terraprep.imagery.gantry.archive import Archive

MAX_FRAME_BYTES = 160 << 20  # A frame of float32 is 98 MB before compression.
WAITING_BYTES = 128 << 20  # Images beyond this, that came before their JSON, get a second pass.
MAX_JSON_HELD_BYTES = 512 << 20  # A scan's come to 40 MB.
_TOO_LARGE = bytes(MAX_JSON_BYTES + 1)  # Stands for any JSON that is refused for its size.


@dataclass(frozen=True, slots=True)
class _Held(Files):
    """The members that are held in memory. An image that is not needed has only its size."""

    sizes: dict[str, int]
    data: dict[str, bytes] = field(default_factory=dict)

    def open(self, path: str) -> BinaryIO:
        return io.BytesIO(self.data[path])

    def size(self, path: str) -> int:
        return self.sizes[path]


class ArchiveScan:
    """One pass over an archive's captures, which reads only the images that are needed.

    `needs_pixels` is asked about each raw frame once its JSON is at hand.
    """

    def __init__(self, archive: "Archive", needs_pixels: Callable[[Capture], bool] | None) -> None:
        self._file, self._wanted, self._done = archive.file, archive.wanted, archive.done
        self._gantry, self._needs_pixels = archive.gantry, needs_pixels
        # An archive that was named as the source is the root of its paths, like a folder.
        is_root = self._file.location == self._file.source.location()
        self._prefix = "" if is_root else f"{self._file.path}/"
        self._sizes: dict[str, int] = {}
        self._names: dict[tuple[str, SceneId], list[str]] = defaultdict(list)  # By folder and time.
        self._json: dict[str, bytes] = {}
        self._json_bytes = 0
        self._waiting: dict[str, bytes] = {}
        self._stored_as: dict[str, str] = {}  # Of the images that are hard links.
        self._given: set[str] = set(archive.done)
        self._tried: set[str] = set()
        self._outside: set[SceneId] = set()
        self.unusable: list[Skip] = []

    @property
    def other_days(self) -> Counter[str]:
        return Counter(str(scene.day) for scene in self._outside)

    def __iter__(self) -> Iterator[Capture]:
        with closing(members(self._file.source, self._file.path)) as stream:
            for member in stream:
                yield from self._take(member)
        again: dict[str, list[Capture]] = defaultdict(list)
        for key in self._names:
            for capture in self._captures(key):
                frame = capture.frames[0]
                if frame.path in self._sizes and self._is_needed(capture):
                    again[self._stored_as.get(frame.path, frame.path)].append(capture)
                elif frame.path in self._sizes or capture.image_id not in self._given:
                    yield capture
        if again:
            with closing(members(self._file.source, self._file.path)) as stream:
                for member in stream:
                    if captures := again.pop(self._prefix + member.path, None):
                        data = member.read()
                        yield from (self._with(capture, data) for capture in captures)
                    if not again:
                        return
            raise BrokenArchive("it changed while it was being read")

    def _take(self, member: Member) -> Iterator[Capture]:
        path = self._prefix + member.path
        *folders, name = member.path.split("/")
        is_json = names.METADATA.fullmatch(name)
        if names.is_archive(name):
            self.unusable.append(Skip(printable(path), "an archive in an archive is not read"))
        if not (is_json or names.BIN.fullmatch(name) or names.GEOTIFF.fullmatch(name)):
            return
        stored_as = self._prefix + member.same_as if member.same_as else path
        self._sizes[path] = self._sizes.get(stored_as, 0) if member.same_as else member.size
        if name[0] == "." or names.OTHER_PRODUCTS.intersection(map(str.lower, folders)):
            return
        scene = scene_in(member.path)
        if scene is None:
            if any(f"{camera}." in name.lower() for camera in self._wanted.cameras):
                self.unusable.append(Skip(printable(path), NO_TIME))
            return
        if not self._wanted.has_day(str(scene.day)):
            self._outside.add(scene)
            return
        key = path.removesuffix(name), scene
        self._names[key].append(name)
        if member.same_as:
            self._stored_as[path] = stored_as
        if is_json:
            self._keep_json(path, member, stored_as)
        for found in self._captures(key):
            yield from self._offer(found, member, path)

    def _keep_json(self, path: str, member: Member, stored_as: str) -> None:
        if member.size > MAX_JSON_BYTES:
            self._json[path] = _TOO_LARGE
            return
        self._json[path] = self._json.get(stored_as, b"") if member.same_as else member.read()
        self._json_bytes += member.size
        if self._json_bytes > MAX_JSON_HELD_BYTES:
            raise BrokenArchive("it holds over 512 MiB of JSON; pack each scan on its own")

    def _offer(self, capture: Capture, member: Member, path: str) -> Iterator[Capture]:
        """Gives the capture if it can be examined now; otherwise it waits, or comes at the end."""
        frame = capture.frames[0]
        is_here = frame.path == path and not member.same_as and member.size <= MAX_FRAME_BYTES
        if frame.path not in self._sizes:
            return
        if isinstance(frame, RawFrame) and not frame.has_metadata:
            room = WAITING_BYTES - sum(map(len, self._waiting.values()))
            if is_here and self._needs_pixels and member.size <= room:
                self._waiting[path] = member.read()
            return
        data = self._waiting.pop(frame.path, None)
        if self._is_needed(capture):
            if data is None and not is_here:
                return
            self._with(capture, member.read() if data is None else data)
        self._tried.add(frame.path)
        self._given.add(capture.image_id)
        yield capture

    def _captures(self, key: tuple[str, SceneId]) -> Iterator[Capture]:
        """Yields those of a folder's captures that have not been given, each with one frame."""
        folder, scene = key
        for camera in self._wanted.cameras:
            held = _Held(self._sizes)
            for frame, _ in frames_in(held, folder, self._names[key], [camera]):
                capture = Capture(scene, image_id(scene, camera), [frame], self._gantry)
                if capture.image_id not in self._done and frame.path not in self._tried:
                    if isinstance(frame, RawFrame) and frame.has_metadata:
                        held.data[frame.metadata_path] = self._json[frame.metadata_path]
                    yield capture

    def _is_needed(self, capture: Capture) -> bool:
        frame = capture.frames[0]
        if isinstance(frame, RawFrame):
            return bool(self._needs_pixels and self._needs_pixels(capture))
        if self._sizes[frame.path] > MAX_FRAME_BYTES:
            self._with(capture, b"")
            return False
        return True  # A GeoTIFF's header is in the file.

    def _with(self, capture: Capture, data: bytes) -> Capture:
        frame = capture.frames[0]
        assert isinstance(frame.root, _Held)
        frame.root.data[frame.path] = data
        return capture
