"""Getting from a map's longitude and latitude to a raster's CRS, whatever their datums."""

from pyproj import CRS, Transformer


def route_from_lonlat(map_crs: str | None, target: CRS) -> list[Transformer]:
    """Returns the steps from WGS 84 to `target`, by way of the CRS that the map was drawn in.

    Two datums can be a metre nearer to each other than their separate ties to WGS 84 say, so the
    first step undoes the map's tie, and the second is direct.
    """
    if map_crs is None:
        return [Transformer.from_crs(4326, target, always_xy=True)]
    source = CRS(map_crs)
    steps = [Transformer.from_crs(4326, source, always_xy=True)]
    # One CRS spelt in two ways can carry two ties to WGS 84, which are metres apart.
    if source != target and not (_code(source) and _code(source) == _code(target)):
        steps.append(Transformer.from_crs(source, target, always_xy=True))
    return steps


def crs_to_remember(wkt: str) -> str | None:
    """Returns a map's CRS as text, unless it is on WGS 84, for which nothing more is needed."""
    crs = CRS(wkt)
    if crs.geodetic_crs and not crs.is_bound and crs.geodetic_crs.equals(4326, True):
        return None
    code = None if crs.is_bound else crs.to_authority(min_confidence=100)
    return ":".join(code) if code else crs.to_wkt()


def _code(crs: CRS) -> int | None:
    return (crs.source_crs if crs.is_bound and crs.source_crs else crs).to_epsg()
