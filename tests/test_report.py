"""The report, in a real browser."""

import shutil

import pytest
from archive import rewrite, sidecar
from copies import kaggle_files, plant, write
from helpers import CULTIVAR, OTHER, contents, crop, crop_plots, rows, terraprep, write_scan
from trial import Trial


@pytest.fixture
def report(open_page):
    def build(folder):
        terraprep("report", folder)
        return open_page(folder / "report/index.html")

    return build


def widths(page, selector):
    """Of the images once they have loaded, which is 0 for one that did not."""
    decoded = "images => Promise.all(images.map(i => i.decode().then(() => i.naturalWidth)))"
    return page.locator(selector).evaluate_all(decoded)


def test_it_shows_the_field_the_gaps_and_a_plots_own_crops(demo, out, report):
    shutil.copytree(demo / "data", out)
    page = report(out)
    assert "Synthetic data" in page.inner_text("header")
    assert [page.locator(f".map .{side}").count() for side in ("plot", "train", "test")] == [
        864,
        4,
        4,
    ]
    assert "(27): 2017-06-01, 2017-06-03 to 2017-06-13, " in page.inner_text("#coverage")
    sheet = page.locator("#growth .sheet", has_text=CULTIVAR)
    shown = [
        [path.split("/") for path in row.locator("img").evaluate_all("all => all.map(i => i.alt)")]
        for row in sheet.locator("tbody tr").all()
    ]
    for split, paths in zip(("train", "test"), shown, strict=True):
        days = [(side, label, name[:10]) for side, label, name in paths]
        assert days == [(split, CULTIVAR, f"2017-06-{day}") for day in ("02", "14", "27")]
    assert min(widths(page, "main img")) > 0

    plot = rows(out)[0]["plot"]
    page.click(f'[data-name="{plot}"]')
    own = [row for row in rows(out) if row["plot"] == plot]
    assert widths(page, "dialog img") == [row["width"] for row in own]
    links = page.locator("dialog a").evaluate_all("all => all.map(a => a.href)")
    assert links == [row["path"].as_uri() for row in own]


def test_the_worst_crops_come_first_and_skips_are_counted_by_reason(source, out, report):
    images = write_scan(source, 12)
    rewrite(images[5], bytes([3]) * images[5].stat().st_size)
    rewrite(images[0], b"short")
    rewrite(images[1], b"shorter")
    sidecar(images[2]).unlink()
    crop(source, out, "--cultivars", f"{CULTIVAR},{OTHER}", "--size", 64)
    page = report(out)
    assert images[5].parent.name in page.locator("#darkest img").first.get_attribute("alt")
    assert "underexposed (1)" in page.inner_text("#quality")
    reasons = page.locator("#skipped summary").all_text_contents()
    assert reasons == ["2the image has … bytes, not …", "1the JSON is missing"]


def test_it_changes_nothing_that_loads_and_opens_away_from_the_images(
    dataset, tmp_path, load, open_page
):
    before, loaded = contents(dataset), load(dataset)
    terraprep("report", dataset)
    assert {k: v for k, v in contents(dataset).items() if not k.startswith("report")} == before
    assert {s: d["image_id"][:] for s, d in load(dataset).items()} == {
        s: d["image_id"][:] for s, d in loaded.items()
    }
    (tmp_path / "mail").mkdir()
    page = open_page(tmp_path / shutil.copy(dataset / "report/index.html", tmp_path / "mail"))
    assert min(widths(page, "main img")) > 0


def test_a_drone_trials_labels_stay_text(source, tmp_path, report):
    labels = [
        "</script><script>alert(1)</script>",
        "<img src=x onerror=alert(2)>",
        "<!-- $data ${x}",
    ]
    trial, out = Trial((*labels, *labels[::-1])), tmp_path / "a #1 100% data"
    trial.write_mosaic(source / "<b>june.tif")
    plots = trial.write_map(tmp_path / "plots.gpkg", plot=[f'"><i>{n}' for n in range(6)])
    crop_plots(plots, source, out)
    page = report(out)
    assert sorted(page.locator("#growth h3").all_text_contents()) == sorted(labels)
    page.locator(".map .train").first.click()
    assert '"><i>' in page.inner_text("dialog h2") and "<b>june.tif" in page.inner_text("dialog")
    assert page.locator("i").count() == 0 and page.locator("script").count() == 2
    assert page.get_attribute("dialog img", "src").startswith("../train/")
    assert min(widths(page, "dialog img")) > 0


def test_imports_get_a_report_too(source, tmp_path, report):
    terraprep("import", write(source / "kaggle", kaggle_files()), "--out", tmp_path / "one")
    assert "no label" in report(tmp_path / "one").inner_text("#coverage")
    plants = {}
    for n in range(6):
        plants |= plant(f"train/{n}", ClassId="ab"[n % 2], ObservationId=n % 4)
    terraprep("import", write(source / "clef", plants), "--out", tmp_path / "other")
    page = report(tmp_path / "other")
    page.click('[data-name="1"]')
    assert page.inner_text("dialog h2") == "b: plant 1" and page.locator("dialog img").count() == 2


def test_a_missing_image_is_said_and_other_files_are_never_replaced(dataset, tmp_path, report):
    for row in rows(dataset):
        row["path"].unlink()
    assert "could not be read" in report(dataset).inner_text("header")
    (tmp_path / "mine.html").write_text("mine")
    for page, message in (
        (tmp_path / "mine.html", "not a report"),
        (dataset / "test/a.html", "among"),
    ):
        assert message in terraprep("report", dataset, "--out", page, fails=True)
    assert (tmp_path / "mine.html").read_text() == "mine"
