"""The frames of TERRA-REF's gantry: raw captures and GeoTIFFs, in folders or tar archives."""

from terraprep.imagery.scene import SceneId

SENSOR = "gantry"


def scene_id(capture: str) -> SceneId:
    return SceneId(SENSOR, day_of(capture), capture)


def day_of(capture: str) -> str:
    """Returns the day of a capture, whose name in the archive is its local date and time."""
    return capture.partition("__")[0]


def image_id(scene: SceneId, camera: str) -> str:
    return f"{scene.name}_{camera}"


def is_raw(path: str) -> bool:
    return path.lower().endswith(".bin")
