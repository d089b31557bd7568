"""Seeded properties of the geometry and the parsers. The split's is in test_split.py."""

import csv
import io
import json
from contextlib import suppress
from datetime import date

import numpy as np
import pytest
import shapely
from archive import Capture
from helpers import name
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from terraprep import TerraprepError, season_recipe
from terraprep.dataset.files import class_folders, is_inside
from terraprep.geometry.camera import Lens
from terraprep.geometry.coordinates import GantryPoint
from terraprep.geometry.inscribe import inscribe
from terraprep.geometry.turned import TurnedWindow, inner_corners
from terraprep.imagery.gantry.capture import Gantry
from terraprep.imagery.gantry.frame import NotAFrame
from terraprep.imagery.gantry.raw_metadata import parse_metadata
from terraprep.tables.dates import dates_in, parse_date_option
from terraprep.tables.reading import parse_csv

seeded = settings(derandomize=True, deadline=None, max_examples=300)
RECIPE = season_recipe(4, cultivars="all")
PLOTS, OUTLINES = Gantry.over(RECIPE.field, 0).plots, RECIPE.field.layout.outlines
metres = st.integers(-5000, 5000).map(lambda millimetres: millimetres / 1000)
corners = st.lists(st.tuples(metres, metres), min_size=3, max_size=9)


@seeded
@given(st.floats(-2, 215), st.floats(-2, 27), st.floats(2.2, 10))
def test_a_frame_goes_to_the_nearest_plot_and_shows_only_its_ground(x, y, height):
    lens = Lens(GantryPoint(x, y), height, RECIPE.field.site.rig.optics)
    distances = shapely.distance(OUTLINES, shapely.Point(-y, x))
    claimants = PLOTS.plots_at(lens.position, 0.25)
    assert len(claimants) == (distances.min() <= 0.25)
    for plot in claimants:
        assert distances[plot] == pytest.approx(distances.min(), abs=1e-9)
        outline = shapely.transform(OUTLINES[plot], lens.to_pixel, interleaved=False)
        window = PLOTS.window(plot, lens)
        crop = shapely.box(window.left, window.top, window.right, window.bottom)
        seen = outline & shapely.box(0, 0, 2472, 3296)
        assert seen.buffer(1e-6).covers(crop) and seen.area - crop.area < seen.length


@seeded
@given(corners, corners)
def test_an_inscribed_rectangle_lies_inside_any_shape(outer, bite):
    whole, cut = (shapely.MultiPoint(points).convex_hull for points in (outer, bite))
    assume(whole.area > 0.5 and cut.area > 0.01)
    if whole.area > 0.2 * whole.envelope.area:
        assert shapely.box(*inscribe(whole)).area > 0.03 * whole.area
    for shape in (whole, whole - cut):
        if bounds := inscribe(shape):
            assert shape.buffer(1e-9).covers(shapely.box(*bounds))


@seeded
@given(st.floats(0.5, 3), st.floats(0.5, 9), st.floats(0, 360), st.floats(0.01, 0.1), metres)
def test_every_pixel_of_a_turned_crop_has_its_middle_in_the_plot(width, length, turn, pixel, shift):
    plot = shapely.affinity.rotate(shapely.box(shift, 0, shift + width, length), turn)
    ground = inner_corners(plot, plot)
    window = TurnedWindow.within(ground, ground / pixel * (1, -1))
    steps = np.indices((window.width, window.height)).reshape(2, -1).T
    middles = np.floor(window.first + steps @ np.array([window.across, window.down])) + 0.5
    assert shapely.contains_xy(plot.buffer(pixel / 50), *(middles * pixel * (1, -1)).T).all()
    assert (window.width + 2) * (window.height + 2) * pixel**2 > 0.93 * plot.area


words = st.text("abcXYZ é,;|\"'=/", max_size=8).map(lambda text: " ".join(f"x{text}".split()))


@seeded
@given(
    st.lists(st.tuples(words, words), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from([[], [["Trial of 2021"], []]]),
    st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_a_table_reads_back_however_it_is_saved(rows, delimiter, end, quoting, title, encoding):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=end, quoting=quoting)
    writer.writerows([*title, ("Plot", "Entry"), *rows, ("", "")])
    sheet = parse_csv(text.getvalue().encode(encoding), "book", ["plot", "entry"])
    assert list(zip(*sheet.columns.values(), strict=True)) == rows


@seeded
@given(st.binary() | st.text('a1,;"\n\r\t\0 ').map(str.encode))
def test_any_table_gives_even_columns_or_a_message(body):
    with suppress(TerraprepError):
        sheet = parse_csv(b"plot,entry\n" + body, "book", ["plot", "entry"])
        assert {len(cells) for cells in sheet.columns.values()} == {len(sheet.places)}


@pytest.mark.parametrize(
    "rows", ['2,",B,1\n3,",C,1', '2,",",1', '2,x,B,"\n3,x,C,"', '2,"x,B,1\n3,y",C,1']
)
def test_ditto_marks_never_move_a_label_to_another_plot(rows):
    with pytest.raises(TerraprepError, match="line 3, opens a quote"):
        parse_csv(f"plot,site,entry,rep\n1,x,A,1\n{rows}\n".encode(), "book", ["plot", "entry"])


values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner),
    max_leaves=5,
)


@seeded
@given(st.data(), values)
def test_any_value_in_a_captures_json_gives_a_finite_position_or_a_reason(data, value):
    section = document = Capture(name(), 10, 10).metadata()
    while isinstance(section[key := data.draw(st.sampled_from(sorted(section)))], dict):
        if not data.draw(st.integers(0, 4)):
            break
        section = section[key]
    section[key] = value
    with suppress(ValueError, NotAFrame):
        found = parse_metadata(json.dumps(document).encode(), "left", RECIPE.field.site.rig.optics)
        assert np.isfinite([found.position.x, found.position.y, found.z]).all()
        assert found.position.y == 7.724 or key == "position y [m]"


@seeded
@given(
    st.dates(date(1990, 1, 1), date(2099, 12, 31)),
    st.sampled_from(["%Y-%m-%d", "%Y%m%d", "%Y.%m.%d", "%d-%m-%Y", "%m_%d_%Y", "%d%b%Y"]),
)
def test_a_date_is_never_misread(day, spelling):
    readings = {day}
    if spelling in ("%d-%m-%Y", "%m_%d_%Y") and day.day <= 12:  # Either number could be the month.
        readings.add(date(day.year, day.day, day.month))
    assert dates_in(f"flight_{day:{spelling}}_rgb.tif") == readings
    if spelling.startswith("%Y"):
        assert parse_date_option(f"{day:{spelling}}", "--from") == day
    else:
        with pytest.raises(TerraprepError, match="year-month-day"):
            parse_date_option(f"{day:{spelling}}", "--from")


@seeded
@given(st.lists(st.text(max_size=5) | st.text("aA./\\~0", max_size=4), unique=True))
def test_any_labels_get_folders_of_their_own_inside_the_split(labels):
    folders = class_folders(labels)
    assert len({folder.lower() for folder in folders}) == len(labels)
    assert all(is_inside(folder) and "/" not in folder and folder[0] != "." for folder in folders)
