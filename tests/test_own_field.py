"""Users' maps, field books and manifests."""

import json
import shutil

import openpyxl
import pytest
import shapely
from helpers import (
    CULTIVAR,
    OTHER,
    REAL,
    contents,
    crop,
    crop_plots,
    info,
    labelled,
    needs_real,
    rows,
    terraprep,
    write_scan,
)
from trial import Trial

from terraprep import crop_frames, plots_recipe, season_recipe

BOOK = """plot,line,rep,height,code
1,PI_257599,1,1.5,007
2,Red chief,1,2.25,008
3,Käse,1,3,009
4,Käse,2,4.5,009
5,PI_257599,2,5.5,007
6,Red chief,2,6.5,008
"""
LINES = ["PI_257599", "Red chief", "Käse", "Käse", "PI_257599", "Red chief"]


@pytest.fixture
def run(tmp_path, source, out):
    """Crops a mosaic of the default trial, by default with its own map."""
    Trial().write_mosaic(source / "flight.tif")
    default = Trial().write_map(tmp_path / "plots.gpkg")

    def run(*options, plots=default, out=out, book=None, **more):
        if book is not None:
            (tmp_path / "book.csv").write_text(book, newline="")
            options += ("--field-book", tmp_path / "book.csv")
        return crop_plots(plots, source, out, *options, **more)

    return run


def images(folder):
    return [(row["plot"], row["label"], row["split"], row["sha256"]) for row in rows(folder)]


@pytest.mark.parametrize(
    ("file", "crs"),
    [("a.shp", 32616), ("a.geojson", 4326), ("a.kml", 4326), ("a.fgb", 3857), ("a.gpkg", 2289)],
)
def test_any_map_in_any_crs_gives_the_same_images(run, out, tmp_path, file, crs):
    table = Trial().table().to_crs(crs).rename(columns={"entry": "Name"})
    table.to_file(tmp_path / file)
    run()
    run(plots=tmp_path / file, out=tmp_path / "other", label="name")
    assert {row[1:] for row in images(tmp_path / "other")} == {row[1:] for row in images(out)}


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_table_with_wkt_is_a_map_once_it_has_a_crs(run, out, tmp_path, separator):
    Trial().table().to_csv(tmp_path / "map.csv", sep=separator, index=False)
    assert "has no CRS" in run(plots=tmp_path / "map.csv", fails=True)
    run("--crs", "EPSG:32616", plots=tmp_path / "map.csv")
    run(out=tmp_path / "clean")
    assert contents(out) == contents(tmp_path / "clean")


@pytest.mark.parametrize(
    "book",
    [
        "\ufeff" + BOOK.replace("\n", "\r\n"),
        BOOK.replace(",", ";").replace(".", ","),
        BOOK.replace(",", " \t "),
        "Trial of 2021,,\n\n" + BOOK.replace("\n3", "\n,,,,\n\n3"),
        BOOK.replace("plot,", " PLOT ,"),
        BOOK.replace("1,PI_", "1,pi "),
        BOOK.replace("Käse", "Ka\u0308se", 1).replace("Red chief", " Red\u00a0chief", 1),
        BOOK.replace("\n1,", "\n01,").replace("\n2,", "\n2.0,"),
    ],
)
def test_a_book_as_people_save_it_gives_the_same_dataset(run, out, tmp_path, book):
    run(book=book, label="LINE")
    run(book=BOOK, label="line", out=tmp_path / "clean")
    assert contents(out) == contents(tmp_path / "clean")


def test_the_books_columns_are_carried_with_their_types(run, out, load):
    run(book=BOOK.replace("height", "width").replace("rep", "image"), label="line")
    assert [label for label, _ in map(labelled(out).get, "123456")] == LINES
    row = next(row for row in load(out)["test"] if row["plot"] == "1")
    assert (row["code"], row["width_field"], row["image_field"]) == ("007", 1.5, 1)
    assert row["image"].width == row["width"] and row["entry"] == "A"


def test_an_excel_book_gives_the_same_as_csv(run, out, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the trial"])
    sheet = book.create_sheet("Plots")
    sheet.append(["Trial of 2021"])
    header, *lines = (line.split(",") for line in BOOK.splitlines())
    sheet.append(header)
    for plot, line, rep, height, code in lines:
        sheet.append([int(plot), line, int(rep), float(height), code])
    book.save(tmp_path / "book.xlsx")
    run("--field-book", tmp_path / "book.xlsx", label="line")
    run(book=BOOK, label="line", out=tmp_path / "clean")
    assert contents(out) == contents(tmp_path / "clean")
    book.copy_worksheet(sheet)
    book.save(tmp_path / "book.xlsx")
    assert "--sheet" in run("--field-book", tmp_path / "book.xlsx", label="line", fails=True)


def test_a_books_empty_cell_takes_the_maps_label_away(run, out):
    said = run(book='plot,entry,note\n1,NA,\n2,B,"two, short\nlines"\n')
    assert info(out)["classes"] == ["B", "C"]
    assert "1 plots have no entry" in said and "4 plots have no row" in said


def test_a_book_of_entries_joins_by_the_named_columns(run, out):
    run("--join", "entry=ID", book="id,colour\nA,red\nB,red\nC,white\n", label="colour")
    assert [label for label, _ in map(labelled(out).get, "123")] == ["red", "red", "white"]


@pytest.mark.parametrize(
    ("book", "message"),
    [
        (BOOK + "3,Other,1,1,1\n", "the plot '3' twice, on line 4 and line 8"),
        (BOOK.replace("\n3,", "\n33,"), "match no plot by plot: line 4 ('33')"),
        (BOOK.replace("plot,", "parcel,"), "Give --join"),
        (BOOK.replace("line", "genotype"), "no column 'line'"),
        (BOOK.replace("Red chief", "Red, chief", 1), "line 3, has more cells than the header"),
        (BOOK.replace("Käse", '"Käse', 1), "line 4, opens a quote"),
        (BOOK.replace(",008", ',"'), "line 3, opens a quote"),
        (BOOK.replace("rep", "line"), "two columns named 'line'"),
        ("", "has no header"),
    ],
)
def test_an_ambiguous_book_is_refused_with_its_cause(run, out, book, message):
    assert message in run(book=book, label="line", fails=True)
    assert not out.exists()


def swapped(table):
    table = table.to_crs(4326).translate(-20).pipe(table.to_crs(4326).set_geometry)
    return table.set_geometry(shapely.transform(table.geometry, lambda xy: xy[:, ::-1]), crs=4326)


def bow_tie(table):
    table.loc[1, "geometry"] = shapely.Polygon(
        shapely.get_coordinates(table.geometry[1])[[0, 2, 1, 3]]
    )
    return table


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.set_crs(None, allow_override=True), "Its .prj file is missing"),
        (lambda table: table.set_crs(4326, allow_override=True), "do not fit its CRS"),
        (swapped, "latitude and longitude are swapped"),
        (
            lambda table: table.set_geometry(
                shapely.transform(table.to_crs(4326).geometry, lambda xy: xy[:, ::-1]), crs=4326
            ),
            "if the map's latitude and longitude were swapped",
        ),
        (lambda table: Trial(gap=(-0.6, 1)).table(), "overlap by 60%, which is more than half"),
        (lambda table: table.set_geometry(table.centroid), "is not a polygon"),
        (bow_tie, "feature 2 crosses itself"),
        (lambda table: table.assign(entry=list("UVWXYZ")), "No class can be split"),
    ],
)
def test_an_ambiguous_map_is_refused_with_its_cause(run, out, tmp_path, change, message):
    change(Trial().table()).to_file(tmp_path / "map.shp")
    assert message in run(plots=tmp_path / "map.shp", fails=True)
    assert not out.exists()


def test_hostile_labels_stay_text_and_stay_inside(source, tmp_path, load):
    names = ["../x", "a/b", "=1+1", "Aa", "AA", "test", "/etc", "<b>*", "con.", "x" * 300]
    trial, out = Trial(labels=names * 2, across=len(names)), tmp_path / "deep/data"
    trial.write_mosaic(source / "flight.tif")
    plots = trial.write_map(tmp_path / "plots.gpkg", plot=[f"../{n}" for n in range(20)])
    assert "AA / Aa" in crop_plots(plots, source, out)
    assert [path.name for path in out.parent.iterdir()] == ["data"]
    assert len({path.name.lower() for path in out.glob("train/*/")}) == len(names)
    data = load(out)
    assert data.num_rows == {"train": 10, "test": 10}
    for row in data["test"]:
        assert data["test"].features["label"].int2str(row["label"]) == row["entry"]
    terraprep("publish", out, "--kaggle", "--licence", "CC0-1.0", "--to", tmp_path / "upload")
    assert ",=1+1" not in (tmp_path / "upload/train.csv").read_text()


def test_polygons_that_share_an_id_are_one_plot(source, out, tmp_path):
    trial = Trial(labels=tuple("AABBBBAA"), across=4, gap=(0, 1))
    trial.write_mosaic(source / "flight.tif")
    plots = trial.write_map(tmp_path / "rows.shp", unit=list("ppqqrrss"), mixed=list("pppqrrss"))
    crop_plots(plots, source, out, "--plot-id", "unit")
    assert {(row["plot"], row["width"] >= 39) for row in rows(out)} == {(p, True) for p in "pqrs"}
    said = crop_plots(plots, source, tmp_path / "other", "--plot-id", "mixed", fails=True)
    assert "the polygons of mixed p differ in entry: 'A', 'B'" in said


def test_an_excluded_label_is_no_class_and_a_misspelt_one_is_refused(run, out):
    assert "no plot has that label" in run("--exclude", "D", fails=True)
    run("--exclude", "c")
    assert info(out)["classes"] == ["A", "B"]


def test_a_manifest_and_the_recorded_recipe_both_give_the_same_bytes(run, source, out, tmp_path):
    run("--margin", 0.1, "--offset", "0.05,-0.1", "--date", "2021-06-17", book=BOOK, label="line")
    (tmp_path / "trial.toml").write_text(
        'plots = "plots.gpkg"\nlabel = "line"\nfield-book = "book.csv"\nmargin = 0.1\n'
        "offset = [0.05, -0.1]\ndate = 2021-06-17\n"
    )
    terraprep(
        "crop", "--manifest", tmp_path / "trial.toml", "--source", source, "--out", tmp_path / "a"
    )
    (tmp_path / "plots.gpkg").unlink()
    terraprep("crop", "--manifest", out, "--source", source, "--out", tmp_path / "b")
    assert contents(out) == contents(tmp_path / "a") == contents(tmp_path / "b")
    assert str(tmp_path) not in (out / "dataset.json").read_text()


def test_a_seasons_recorded_recipe_runs_again(cropped, tmp_path):
    words = ["--manifest", cropped / "dataset.json", "--source", cropped.parent / "source"]
    terraprep("crop", *words, "--out", tmp_path / "again", "--workers", 1)
    assert contents(tmp_path / "again") == contents(cropped)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("season = 4\nmargn = 0.1", "Did you mean margin?"),
        ("season = 4\nsize = big", "is not TOML"),
        ('season = 4\nsize = "big"', "--size is 'big'"),
        ('season = 4\nout = "x"', "no part of a recipe"),
        ('plots = "gone.shp"\nlabel = "a"', "there is no such file"),
    ],
)
def test_a_wrong_manifest_is_refused_with_its_cause(tmp_path, out, text, message):
    (tmp_path / "trial.toml").write_text(text)
    assert message in terraprep(
        "crop", "--manifest", tmp_path / "trial.toml", "--out", out, fails=True
    )


def test_other_labels_are_never_mixed_into_a_dataset(run, out):
    run(book=BOOK, label="line")
    before = contents(out)
    relabelled = BOOK.replace("1,PI_257599", "1,Käse").replace("3,Käse", "3,PI_257599")
    assert "other plots, labels" in run(book=relabelled, label="line", fails=True)
    assert contents(out) == before


def marker_book(path):
    plots = season_recipe(4, cultivars="all").field.plots
    cultivars = sorted({plot.cultivar for plot in plots if not plot.border})
    lines = [f"{name.replace('_', ' ')},{'AT'[n % 2]}" for n, name in enumerate(cultivars)]
    path.write_text("\n".join(["Cultivar,marker", *lines]))
    return {name: "AT"[n % 2] for n, name in enumerate(cultivars)}


def test_a_book_relabels_a_season_and_keeps_each_cultivar_on_one_side(source, out, tmp_path):
    markers = marker_book(tmp_path / "book.csv")
    write_scan(source, 4)
    said = crop(source, out, "--field-book", tmp_path / "book.csv", "--label", "marker")
    assert "each stays on one side" in said and info(out)["classes"] == ["A", "T"]
    assert {row["cultivar"] for row in rows(out)} <= {CULTIVAR, OTHER}
    assert all("AT"[row["label"]] == markers[row["cultivar"]] for row in rows(out))
    field = season_recipe(4, field_book=tmp_path / "book.csv", label="marker").field
    used = [field.plots[plot] for plot in field.selected]
    assert len({(plot.cultivar, plot.split) for plot in used}) == len({p.cultivar for p in used})
    assert len(used) > 550
    for marker in "AT":
        sides = [plot.split == "train" for plot in used if plot.label == marker]
        assert 0.4 < sum(sides) / len(sides) < 0.6


def test_python_gives_the_same_as_the_command(run, source, out, tmp_path):
    run("--exclude", "C")
    recipe = plots_recipe(tmp_path / "plots.gpkg", "entry", exclude=["C"])
    assert crop_frames(recipe, source, tmp_path / "python").new_crops == 4
    assert contents(tmp_path / "python") == contents(out)


@needs_real
def test_the_real_field_book_labels_the_real_trial(out, tmp_path):
    import geopandas

    trial = REAL / "drone_trial"
    table = geopandas.read_file(next(trial.rglob("Data_Total.shp")))
    table[["Plot", "geometry"]].to_file(tmp_path / "bare.shp")
    book = shutil.copy(next(trial.rglob("fieldData.csv")), tmp_path)
    crop_plots(tmp_path / "bare.shp", trial, out, "--field-book", book, label="Name")
    names = {str(plot): name for plot, name in zip(table["Plot"], table["Name"], strict=True)}
    assert len(rows(out)) == 172
    assert all(names[plot] == label for plot, (label, _) in labelled(out).items())
    assert json.loads((out / "dataset.json").read_text())["licence"] is None
