from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from terraprep import season_recipe
from terraprep.geometry.coordinates import GantryPoint, LonLat

RIG = season_recipe(4).field.site.rig


def test_a_known_place_has_its_known_gantry_position():
    point = RIG.georeference.to_gantry(LonLat(-111.974868140365928, 33.07603706158018))
    assert (point.x, point.y) == pytest.approx((165.6086, 7.2982), abs=1e-4)


@pytest.mark.parametrize(("day", "x", "y"), [(17, 0.877, 2.276), (18, 0.839, 2.238)])
def test_the_camera_moved_on_2018_08_18(day, x, y):
    lens = RIG.lens(GantryPoint(0, 0), 0, "right", date(2018, 8, day))
    assert (lens.position.x, lens.position.y) == pytest.approx((x + 0.17, y))


@settings(derandomize=True, deadline=None)
@given(st.floats(0, 211), st.floats(0, 23), st.floats(0, 8))
def test_a_footprint_gives_back_its_lens(x, y, z):
    lens = RIG.lens(GantryPoint(x, y), z, "left", date(2017, 6, 9))
    back = RIG.lens_from_footprint(RIG.footprint(lens))
    assert (back.position.x, back.position.y, back.height_m) == pytest.approx(
        (lens.position.x, lens.position.y, lens.height_m), abs=1e-6
    )
