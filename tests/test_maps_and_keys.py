"""Maps as GIS programs save them, and the keys that tie a field book to them."""

import json
import shutil

import pyproj
import pytest
from trial import CRS, Trial

from terraprep import TerraprepError, plots_recipe
from terraprep.field.plot_map import read_map

PLACES = {"range": [1, 1, 1, 2, 2, 2], "column": [1, 2, 3, 1, 2, 3]}


def labels(plots, label="entry", **options):
    return [plot.label for plot in plots_recipe(plots, label, **options).field.plots]


def named(name):
    return Trial(labels=(name, "B", "C", "C", name, "B")).table()


def zipped(folder):
    return shutil.make_archive(folder, "zip", folder.parent, folder.name)


@pytest.mark.parametrize("file", ["plots.shp", "plots.gpkg", "plots.geojson"])
def test_a_zipped_folder_is_the_map_inside_it(tmp_path, file):
    folder = tmp_path / "my trial"
    (folder / "gis").mkdir(parents=True)
    named("Désirée").to_file(folder / "gis" / file)
    (folder / "gis" / f"._{file}").write_text("A Mac's twin")
    (folder / "readme.txt").write_text("Sown late")
    assert labels(zipped(folder))[:2] == ["Désirée", "B"]


def test_a_zip_of_several_maps_needs_a_layer(tmp_path):
    for year in ("2020", "2021"):
        (tmp_path / "trial" / year).mkdir(parents=True)
        named(year).to_file(tmp_path / "trial" / year / "plots.shp")
    archive = zipped(tmp_path / "trial")
    with pytest.raises(TerraprepError, match=r"trial/2021/plots\.shp:plots.* with --layer"):
        labels(archive)
    assert labels(archive, layer="trial/2021/plots.shp:plots")[0] == "2021"


def shapefile(folder, name, encoding, code_page):
    """Writes a shapefile with no .cpg, whose .dbf has this number for its code page."""
    folder.mkdir()
    named(name).to_file(folder / "plots.shp", encoding=encoding)
    (folder / "plots.cpg").unlink()
    with open(folder / "plots.dbf", "r+b") as dbf:
        dbf.seek(29)
        dbf.write(bytes([code_page]))
    return folder / "plots.shp"


@pytest.mark.parametrize(
    ("name", "encoding", "code_page"),
    [
        ("Désirée", "utf-8", 0),
        ("小麦", "utf-8", 87),
        ("Désirée", "cp1252", 87),
        ("Пшеница", "cp1251", 201),
    ],
)
def test_a_shapefile_without_a_cpg_keeps_its_names(tmp_path, name, encoding, code_page):
    path = shapefile(tmp_path / "gis", name, encoding, code_page)
    assert labels(path)[0] == labels(path.parent)[0] == labels(zipped(path.parent))[0] == name


@pytest.mark.parametrize(("name", "encoding"), [("Ječmen", "1250"), ("Søren", "1252")])
def test_a_shapefile_with_two_readings_needs_a_cpg(tmp_path, name, encoding):
    path = shapefile(tmp_path / "gis", name, f"cp{encoding}", 87)
    with pytest.raises(TerraprepError, match=r"feature 1 could be .* \.cpg file"):
        labels(path)
    path.with_suffix(".cpg").write_text(encoding)
    assert labels(path)[0] == labels(zipped(path.parent))[0] == name


def test_a_table_takes_its_crs_from_the_prj_beside_it(tmp_path):
    Trial().table().to_csv(tmp_path / "map.csv", index=False)
    (tmp_path / "map.prj").write_text(pyproj.CRS(CRS).to_wkt("WKT1_ESRI"))
    sheet, outlines = read_map(tmp_path / "map.csv", ["entry"], None, None)
    assert pyproj.CRS(sheet.crs).to_epsg() == 32616
    assert Trial().outlines().to_crs(4326).geom_equals_exact(outlines[0], 1e-9)[0]
    assert labels(tmp_path / "map.csv") == list("ABCCAB")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda feature: feature | {"type": "feature"},
        lambda feature: {key: feature[key] for key in ("geometry", "properties")},
        lambda feature: feature["geometry"],
        lambda feature: None,
    ],
)
def test_a_feature_that_gdal_would_drop_is_refused(tmp_path, spoil):
    document = json.loads(Trial().table().to_crs(4326).to_json())
    document["features"][2] = spoil(document["features"][2])
    (tmp_path / "map.geojson").write_text(json.dumps(document))
    with pytest.raises(TerraprepError, match=r"Only 5 of the 6 features .* feature 3"):
        labels(tmp_path / "map.geojson")


def test_a_line_that_gdal_would_drop_from_a_geojson_sequence_is_refused(tmp_path):
    lines = [json.dumps(feature) for feature in Trial().table().to_crs(4326).iterfeatures()]
    (tmp_path / "map.geojsonl").write_text("\n".join(lines))
    assert labels(tmp_path / "map.geojsonl") == list("ABCCAB")
    lines[2] = lines[2].replace("Feature", "Plot")
    (tmp_path / "map.geojsonl").write_text("\n".join(lines))
    with pytest.raises(TerraprepError, match="feature 3"):
        labels(tmp_path / "map.geojsonl")


@pytest.fixture
def join(tmp_path):
    def join(mapped, booked, **options):
        plots = Trial().write_map(tmp_path / "plots.gpkg", **mapped)
        book = Trial().table(kind=list("xyzzxy"), **booked).drop(columns=["geometry", "entry"])
        book.to_csv(tmp_path / "book.csv", index=False)
        return "".join(labels(plots, "kind", field_book=tmp_path / "book.csv", **options))

    return join


@pytest.mark.parametrize(
    ("mapped", "booked", "options"),
    [
        (PLACES, PLACES | {"range": [2, 2, 2, 1, 1, 1]}, {}),
        (PLACES, PLACES | {"column": [1, 2, 3, 3, 2, 1]}, {"plot_id": "plot"}),
        ({"row": PLACES["range"]}, {"Row": [2, 2, 2, 1, 1, 1]}, {}),
        ({"col": PLACES["column"]}, {"column": [3, 2, 1, 3, 2, 1]}, {}),
        ({"plot_id": list("abcdef")}, {"plot_id": list("abcdfe")}, {}),
        ({"barcode": list("abcdef")}, {"barcode": list("bacdef")}, {}),
    ],
)
def test_keys_that_contradict_each_other_are_refused_until_one_is_named(
    join, mapped, booked, options
):
    with pytest.raises(TerraprepError, match=r"contradict the map's\. On line \d.* --join"):
        join(mapped, booked, **options)
    assert join(mapped, booked, join="plot", **options) == "xyzzxy"


@pytest.mark.parametrize(
    ("mapped", "booked"),
    [
        (PLACES, PLACES),
        (PLACES, PLACES | {"plot": [101, 102, 103, 201, 202, 203]}),
        ({"range": PLACES["range"]}, {"range": ["01", "01", None, "02", "02", "02"]}),
        ({"rep": [1, 1, 1, 2, 2, 2]}, {"rep": [2, 2, 2, 1, 1, 1]}),
        ({"tall": [0.5, 1.5, 2.5, 3.5, 4.5, 5.5]}, {"tall": [1.5, 2.5, 3.5, 4.5, 5.5, 6.5]}),
    ],
)
def test_columns_that_point_to_no_other_plot_are_no_contradiction(join, mapped, booked):
    assert join(mapped, booked) == "xyzzxy"


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("Range,Row", "range,row"), ("Range,Col", "range,column"), ("range,pass", "Range,Pass")],
)
def test_any_two_headings_of_the_grid_join_a_book(tmp_path, ours, theirs):
    grid = dict(zip(ours.split(","), ([1, 1, 1, 2, 2, 2], [1, 2, 3] * 2), strict=True))
    Trial().table(**grid).drop(columns=["plot", "entry"]).to_file(tmp_path / "map.gpkg")
    book = tmp_path / "book.csv"
    book.write_text(f"{theirs},line\n2,3,A\n1,1,A\n2,2,C\n1,2,B\n2,1,B\n1,3,C\n")
    recipe = plots_recipe(tmp_path / "map.gpkg", "line", field_book=book)
    assert [plot.label for plot in recipe.field.plots] == list("ABCBCA")


def test_a_remark_under_a_map_or_a_book_is_no_plot(tmp_path):
    plots, book, remark = tmp_path / "map.csv", tmp_path / "book.csv", "Sown on 13 May\n"
    plots.write_text(Trial().table().drop(columns="entry").to_wkt().to_csv(index=False) + remark)
    book.write_text("plot,line\n1,A\n2,B\n5,A\n6,B\n" + remark)
    recipe = plots_recipe(plots, "line", field_book=book, crs=CRS)
    assert [plot.label for plot in recipe.field.plots] == ["A", "B", None, None, "A", "B"]
