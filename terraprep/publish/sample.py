"""The card's picture: one training image each of a few classes."""

import io

from PIL import Image, ImageOps

from terraprep.dataset.images import decode_image
from terraprep.dataset.split_tables import values
from terraprep.publish.release import Release, read_image

_TILE_PX, _GAP_PX, _ACROSS, _MOST = 240, 6, 4, 8


def sample_picture(dataset: Release) -> tuple[bytes, list[str]]:
    """Returns a JPEG of sample images, and the classes that it shows in reading order."""
    split, table = next(iter(dataset.tables.items()))
    by_class: dict[str | None, list[tuple[str, str]]] = {}
    for cultivar, name, sha256 in values(table, dataset.info.label_column, "file_name", "sha256"):
        by_class.setdefault(cultivar and str(cultivar), []).append((name, sha256))
    shown = list(by_class)[:: max(1, len(by_class) // _MOST)][:_MOST]
    step = _TILE_PX + _GAP_PX
    across, down = min(_ACROSS, len(shown)), -(-len(shown) // _ACROSS)
    sheet = Image.new("RGB", (across * step - _GAP_PX, down * step - _GAP_PX), "white")
    for place, cultivar in enumerate(shown):
        files = by_class[cultivar]
        image = decode_image(read_image(dataset, split, *files[len(files) // 2]), _TILE_PX)
        tile = ImageOps.fit(image, (_TILE_PX, _TILE_PX))
        sheet.paste(tile, (place % _ACROSS * step, place // _ACROSS * step))
    data = io.BytesIO()
    sheet.save(data, "JPEG", quality=88)
    return data.getvalue(), [cultivar or "unlabelled" for cultivar in shown]
