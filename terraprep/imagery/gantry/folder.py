"""Which frames the files of one folder offer, judged by their names alone."""

from collections.abc import Iterator, Sequence

from terraprep.geometry.camera import Camera
from terraprep.imagery.gantry import scene_id
from terraprep.imagery.gantry.capture_time import capture_in, time_of
from terraprep.imagery.gantry.frame import AbsentFrame, Frame
from terraprep.imagery.gantry.geotiff import GeoTiffFrame
from terraprep.imagery.gantry.names import BIN, GEOTIFF, METADATA
from terraprep.imagery.gantry.raw import RawFrame
from terraprep.imagery.scene import SceneId
from terraprep.storage.source import Files

NO_TIME = "its path has no capture time, such as 2017-06-09__11-27-15-120"


def scene_in(path: str) -> SceneId | None:
    """Returns the capture that a path names, or None if it names no time that exists."""
    name = capture_in(path)
    try:
        return scene_id(name) if name and time_of(name) else None
    except ValueError:
        return None


def frames_in(
    root: Files, folder: str, names: Sequence[str], cameras: Sequence[Camera]
) -> Iterator[tuple[Frame, list[str]]]:
    """Yields each frame of `cameras`, with the names of its files that exist.

    `folder` is relative to `root`, and is empty or ends in a slash.
    """
    yield from _raw_frames(root, folder, names, cameras)
    geotiffs = list(filter(None, map(GEOTIFF.fullmatch, names)))
    present = set(names) if geotiffs else ()
    for match in geotiffs:
        stem, lens, suffix, further_suffix = match.groups()
        for camera in cameras:
            if camera == lens.lower() and not further_suffix:
                yield GeoTiffFrame(root, folder + match[0], camera), [match[0]]
            elif stem + camera + suffix not in present:
                rest = "".join(filter(None, (lens, suffix, further_suffix)))
                reason = f"the image is missing; only the {rest} is there"
                yield AbsentFrame(root, folder + stem + camera + suffix, camera, reason), []


def _raw_frames(
    root: Files, folder: str, names: Sequence[str], cameras: Sequence[Camera]
) -> Iterator[tuple[Frame, list[str]]]:
    images: dict[str | None, dict[str, str]] = {}
    sidecars: dict[str | None, list[str]] = {}
    for name in names:
        if match := BIN.fullmatch(name):
            images.setdefault(match[1], {})[match[2].lower()] = name
        elif match := METADATA.fullmatch(name):
            sidecars.setdefault(match[1], []).append(name)
    for uuid in images.keys() | sidecars.keys():
        lenses = images.get(uuid, {})
        if lenses and "left" not in lenses and "right" not in lenses:
            continue  # Another sensor's capture, such as <uuid>_ir.bin.
        prefix = f"{uuid}_" if uuid else ""
        for camera in cameras:
            image = lenses.get(camera)
            path = folder + (image or f"{prefix}{camera}.bin")
            for sidecar in sidecars.get(uuid, [""]):
                metadata = folder + (sidecar or f"{prefix}metadata.json")
                frame = RawFrame(root, path, camera, metadata, bool(image), bool(sidecar))
                yield frame, [name for name in (image, sidecar) if name]
