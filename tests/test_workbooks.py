"""Field books and maps as spreadsheets save them."""

from datetime import date

import pytest
from books import FORMATS, Tab, write_book
from helpers import REAL, crop_plots, labelled, needs_real
from trial import Trial

from terraprep import TerraprepError, plots_recipe

KINDS = ["wet", "wet", "dry", "dry", "wet", "dry"]
TABLE = [("plot", "kind"), *enumerate(KINDS, 1)]
OLD = [("plot", "kind", "entry"), *((n, "UV"[n % 2], "A") for n in range(1, 7))]


@pytest.fixture
def plots(tmp_path):
    return Trial().write_map(tmp_path / "plots.gpkg")


@pytest.fixture(params=FORMATS)
def path(request, tmp_path):
    return tmp_path / f"book{request.param}"


def labels(recipe):
    return [plot.label for plot in recipe.field.plots]


def read(plots, book, label="kind", **options):
    return plots_recipe(plots, label, field_book=book, **options)


def test_cells_keep_their_values(plots, path):
    rows = [(*row, n / 4, date(2021, 5, n), n > 3, "007") for n, row in enumerate(TABLE[1:], 1)]
    write_book(path, a=Tab([("plot", "kind", "tall", "sown", "lodged", "code"), *rows]))
    assert read(plots, path).field.plots[3].carried == {
        "plot_field": 4,
        "entry": "C",
        "kind": "dry",
        "tall": 1.0,
        "sown": "2021-05-04",
        "lodged": "True",
        "code": "007",
    }


def test_a_hidden_sheet_is_read_only_when_it_is_named(plots, path, source, out):
    write_book(path, last=Tab(OLD, hidden=True), this=Tab(TABLE))
    Trial().write_mosaic(source / "flight.tif")
    said = crop_plots(plots, source, out, "--field-book", path, label="kind")
    assert "(sheet 'this') is joined by plot." in said
    assert [labelled(out)[plot][0] for plot in "123456"] == KINDS
    assert labels(read(plots, path, sheet="last")) == list("VUVUVU")
    write_book(path, last=Tab(OLD, hidden=True), notes=Tab([["Sown late"]]))
    with pytest.raises(TerraprepError, match="Choose one with --sheet"):
        read(plots, path)


def test_sheets_that_have_the_label_and_a_key_all_fit(plots, path):
    others = {
        "yields": Tab([("plot", "entry", "yield"), (1, "A", 3)]),
        "legend": Tab([("kind", "meaning"), ("wet", "irrigated")]),
    }
    assert labels(read(plots, write_book(path, **others, this=Tab(TABLE)))) == KINDS
    write_book(path, last=Tab(OLD), this=Tab(TABLE), **others)
    with pytest.raises(TerraprepError, match=r"sheets 'last', 'this'\. Choose one with --sheet"):
        read(plots, path)
    assert labels(read(plots, path, sheet="THIS")) == KINDS


def test_a_merged_cell_has_its_value_in_every_row_and_column(plots, path):
    rows = [
        (None, "Trial of 2021", None, None, None),
        (None, "plot", "Design", None, None),
        (None, None, "seed", "kind", "note"),
        (None, 1, "a", "wet", None),
        (None, 2, "b", None, None),
        (None, 3, "dry", None, None),
        (None, 4, None, None, None),
        (None, 5, "c", "wet", None),
        (None, None, None, None, None),
        (None, 6, "d", None, "not sown"),
    ]
    merges = (0, 0, 1, 4), (1, 2, 1, 1), (1, 1, 2, 3), (3, 4, 3, 3), (5, 6, 2, 3), (7, 8, 1, 1)
    write_book(path, notes=Tab([["x", None]], ((0, 0, 0, 1),)), a=Tab(rows, merges))
    assert labels(read(plots, path)) == [*KINDS[:5], None]


def test_an_error_cell_has_no_value(plots, path):
    rows = [(*row, 1.5) for row in TABLE[1:]]
    rows[0], rows[1] = (1, "#REF!", 2.5), (2, "wet", "#DIV/0!")
    recipe = read(plots, write_book(path, a=Tab([("plot", "kind", "tall"), *rows])))
    assert labels(recipe) == [None, *KINDS[1:]]
    assert [plot.carried["tall"] for plot in recipe.field.plots[:3]] == [2.5, None, 1.5]


@pytest.mark.parametrize("error", ["#REF!", "#NAME?", "#BEZUG!", "#¡VALOR!", "#NV", "Err:502"])
def test_an_error_saved_as_text_is_no_class(plots, tmp_path, error):
    (tmp_path / "book.csv").write_text(f"plot,kind\n1,{error}\n2,#1\n3,#B\n4,{error}\n5,#B\n6,#1")
    assert labels(read(plots, tmp_path / "book.csv")) == [None, "#1", "#B", None, "#B", "#1"]


def test_notes_beside_and_below_a_table_are_no_part_of_it(plots, path):
    rows = [*TABLE[:2], (*TABLE[2], None, "Plot length", 4), *TABLE[3:6], (None, None, None, "Ann")]
    assert labels(read(plots, write_book(path, a=Tab(rows)))) == [*KINDS[:5], None]


def test_one_workbook_holds_the_map_and_the_book(path):
    outlines = [(n, f"SRID=32616;{o.wkt}") for n, o in enumerate(Trial().outlines(), 1)]
    write_book(path, book=Tab(TABLE), outlines=Tab([("plot", "WKT"), *outlines]))
    assert labels(read(path, path, plot_id="plot")) == KINDS


def test_a_damaged_workbook_is_refused(plots, path):
    path.write_bytes(write_book(path, a=Tab(TABLE)).read_bytes()[:700])
    with pytest.raises(TerraprepError, match="cannot be read as a workbook"):
        read(plots, path)


@needs_real
def test_a_real_workbook_with_notes_and_formulas(tmp_path):
    plots = Trial().write_map(tmp_path / "plots.gpkg", plot=[101, 102, 103, 201, 202, 203])
    book = REAL / "field_maps/side_notes.xlsx"
    recipe = read(plots, book, "entry", sheet="Plot Boundary Library North")
    assert recipe.field.plots[1].carried["X Start"] == 229.947
    assert not {"Field start", "Plot length"} & set(recipe.field.plots[1].carried.values())


def saved(tmp_path, encoding, name, note="", heading="kind"):
    kinds = [name if kind == "wet" else kind for kind in KINDS]
    lines = [f"plot\t{heading}\tnote", *(f"{n}\t{k}\t{note}" for n, k in enumerate(kinds, 1))]
    (tmp_path / "book.txt").write_bytes("\r\n".join(lines).encode(encoding))
    return tmp_path / "book.txt"


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("cp1252", "Désirée"),
        ("cp1252", "Weißkohl"),
        ("cp1252", "Käse"),
        ("cp1252", "20 °C"),
        ("utf-16", "小麦"),
        ("utf-16", "Søren"),
        ("utf-16-le", "Désirée"),
    ],
)
def test_text_with_one_reading_is_read(plots, tmp_path, encoding, name):
    assert labels(read(plots, saved(tmp_path, encoding, name)))[:3] == [name, name, "dry"]


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("cp1252", "Søren"),
        ("cp1250", "Ječmen"),
        ("cp1250", "Łódź"),
        ("cp1254", "Buğday"),
        ("cp1257", "Kārlis"),
        ("cp1251", "Пшеница"),
        ("gbk", "小麦"),
        ("mac_roman", "Piña"),
        ("cp850", "Désirée"),
    ],
)
def test_a_label_with_two_readings_is_refused(plots, tmp_path, encoding, name):
    with pytest.raises(TerraprepError, match=r"line 2 could be .* Save it as CSV UTF-8"):
        read(plots, saved(tmp_path, encoding, name))


def test_two_readings_of_a_remark_do_not_stop_a_run(plots, tmp_path):
    recipe = read(plots, saved(tmp_path, "cp1252", "Désirée", note="très sec"))
    assert recipe.field.plots[0].carried["note"] == "très sec"
    assert any("is read as cp1252" in note for note in recipe.notes)


def test_a_typed_heading_settles_the_encoding(plots, tmp_path):
    book = saved(tmp_path, "cp1250", "Ječmen", heading="odrůda")
    assert labels(read(plots, book, "odrůda"))[0] == "Ječmen"
