"""What the rest of terraprep needs to know about each kind of imagery, without loading it."""

from typing import NamedTuple

from terraprep.imagery import gantry, mosaic
from terraprep.imagery.gantry.capture_time import CAPTURE_NAME, capture_in
from terraprep.imagery.scene import SceneId

WORST_RANK = 1


class Sensor(NamedTuple):
    unit: str  # What the summary counts.
    method: str  # The card's paragraph on how crops are cut, with a place for the margin.
    has_flights: bool  # Whether a dataset's record of its flights lists the scenes.


SENSORS = {
    gantry.SENSOR: Sensor(
        "frame",
        "Each frame of the gantry goes to the plot below its lens. Its crop is the largest "
        "upright rectangle inside that plot's outline on the ground{margin}, north up.",
        has_flights=False,
    ),
    mosaic.SENSOR: Sensor(
        "plot",
        "Each orthomosaic gives one crop a plot: a rectangle inside its outline{margin}, "
        "turned so that the plot's long side is upright.",
        has_flights=True,
    ),
}


def copy_rank(path: str) -> int:
    """Ranks the copies of one image by their files. The lowest is used: raw before GeoTIFF."""
    return 0 if gantry.is_raw(path) else WORST_RANK


def scene_named_in(path: str) -> str | None:
    """Returns the name of the scene that a file belongs to, where its path alone tells that."""
    return capture_in(path)


def scene_of_unrecorded(image_id: str) -> SceneId:
    """Returns the scene of a stored image whose record is lost, or is one of version 0.1.0."""
    if capture := CAPTURE_NAME.match(image_id):
        return gantry.scene_id(capture[0])
    return SceneId(mosaic.SENSOR, None, image_id.partition("_")[0])
