"""Finding the images of a dataset that its flights no longer give."""

from collections.abc import Sequence

from terraprep.crop.store.ledger import Ledger
from terraprep.dataset.flights import Flight
from terraprep.imagery.inputs import Input
from terraprep.imagery.sensors import SENSORS


def outdated_images(ledger: Ledger, flights: Sequence[Flight], inputs: Sequence[Input]) -> set[str]:
    """Returns the images of files that `flights` has lost, and those that went to another tile.

    The record of the flights is stored before any of their crops, so a run that was stopped
    leaves enough for the next to finish a replacement.
    """
    if not flights:
        return set()
    files = {file.id for flight in flights for file in flight.files}
    shares = {each.key: set(each.images) for each in inputs if each.key in files}
    return {
        image
        for image in ledger.crops.keys() | ledger.index.images.keys()
        if SENSORS[(scene := ledger.scene_of(image)).sensor].has_flights
        and (scene.name not in files or image not in shares.get(scene.name, (image,)))
    }
