"""A download is compared with the archive's published captures, and can be staged by day."""

import json
import re
import shutil
import subprocess

import pytest
from archive import Capture, rewrite
from helpers import (
    BORDER_PLOT,
    COMMAND,
    REPOSITORY,
    TEST_PLOT,
    contents,
    crop,
    info,
    name,
    on_path,
    terraprep,
    write_scan,
)

import terraprep as api

SMALL = ("--size", 32)
UNFLOWN = "2017-06-07, 2017-06-08, 2017-06-10, 2017-06-24, 2017-06-25"


def write_small_day(source):
    """All 52 captures of 20 April 2017, of which one is over a selected plot."""
    return [
        Capture.over(BORDER_PLOT if n else TEST_PLOT, name(n, "2017-04-20")).write_raw(source)
        for n in range(52)
    ]


def test_the_manifests_have_the_archives_totals():
    june = api.plan_transfer(api.season_recipe(4), "absent")
    assert (len(june.captures), sum(june.captures.values())) == (25, 172_333)
    assert june.size_bytes == 172_333 * 66_000_000
    assert ", ".join(june.never_flown) == UNFLOWN
    season = api.plan_transfer(api.season_recipe(4, first_day="2017-04-20", last_day="2017-09-21"))
    assert sum(season.captures.values()) == 634_695
    assert api.plan_transfer(api.season_recipe(6), "absent").captures["2018-07-04"] == 25_911


def test_short_missing_and_unflown_days_are_told_apart_everywhere(source, out, tmp_path):
    rewrite(write_scan(source, 5)[4], b"half a transfer")
    Capture.over(BORDER_PLOT, name(9)).write_raw(source)
    texts = [crop(source, out, *SMALL, "--dry-run"), crop(source, out, *SMALL)]
    texts += [(out / "README.md").read_text(), terraprep("verify", out)]
    for service in ("--hf", "--kaggle"):
        terraprep("publish", out, service, "--to", tmp_path / service, "--allow-empty-classes")
        texts.append((tmp_path / service / "README.md").read_text())
    for text in texts:
        assert "Of the 172,333 captures that the archive has for these dates, 5 were" in text
        assert "2017-06-09: 5 of 8,058 captures, and 1 damaged\n" in text
        assert "2017-06-11: 0 of 195 captures, the whole day is missing\n" in text
        assert f"Never flown, so the archive has no captures: {UNFLOWN}\n" in text
        assert len(re.findall(r"2017-06-\d\d: ", text)) == 25


def test_a_day_that_comes_in_parts_is_counted_once_and_ends_whole(source, out, tmp_path):
    images, dates = write_small_day(source), ("--from", "2017-04-20", "--to", "2017-04-21")
    for image in images[30:]:
        shutil.move(image.parent, tmp_path / "rest" / image.parent.name)
    assert "2017-04-20: 30 of 52 captures" in crop(source, out, *SMALL, *dates)
    assert "2017-04-20: 30 of 52 captures" in crop(source, out, *SMALL, *dates)
    with_both = crop(
        tmp_path / "rest", out, *SMALL, *dates, "--source", images[0].parent, "--dry-run"
    )
    assert "All 52 captures" in with_both
    assert "No crop can be made" in crop(tmp_path / "rest", out, *SMALL, *dates, fails=True)
    assert "All 52 captures" in (out / "README.md").read_text()
    shutil.rmtree(out / ".terraprep")
    assert "All 52 captures" in crop(source, out, *SMALL, *dates)
    assert "nothing to transfer" in terraprep(
        "crop", "--season", 4, "--out", out, *SMALL, *dates, "--dry-run"
    )


@pytest.mark.parametrize(("damaged", "to_copy"), [(1, []), (10, ["2017-04-20"])])
def test_a_day_is_copied_again_only_for_more_damage_than_the_archives_own(
    source, out, damaged, to_copy
):
    for image in write_small_day(source)[-damaged:]:
        rewrite(image, b"short")
    recipe = api.season_recipe(4, size=32, first_day="2017-04-20", last_day="2017-04-20")
    summary = api.crop_frames(recipe, source, out)
    assert f"{52 - damaged} of 52 captures, and {damaged} damaged" in summary.notes[-1]
    assert list(api.plan_transfer(recipe, out).captures) == to_copy


def test_a_day_that_lost_its_crops_is_short_again(source, out, tmp_path):
    write_small_day(source)
    recipe = api.season_recipe(4, size=32, first_day="2017-04-20", last_day="2017-04-26")
    assert api.crop_frames(recipe, source, out).archive_days["2017-04-20"].read == 52
    shutil.rmtree(out / "test")
    assert "2017-04-20" in api.plan_transfer(recipe, out).captures
    write_scan(tmp_path / "next", 2, "2017-04-26")
    assert api.crop_frames(recipe, tmp_path / "next", out).archive_days["2017-04-20"].read == 51


def test_with_both_cameras_a_capture_needs_both_frames(source, out):
    Capture.over(TEST_PLOT, name(0)).write_raw(source, cameras=("left", "right"))
    Capture.over(TEST_PLOT, name(1)).write_raw(source)
    assert "2017-06-09: 1 of 8,058" in crop(source, out, *SMALL, "--camera", "both")


@pytest.mark.parametrize(
    ("has_record", "line"), [(True, "2017-06-09: 3 of 8,058"), (False, "2017-06-09: not counted")]
)
def test_a_dataset_from_before_the_counts_is_not_called_empty(
    source, out, tmp_path, has_record, line
):
    write_scan(source, 3)
    crop(source, out, *SMALL)
    earlier = {key: value for key, value in info(out).items() if key != "archive_days"}
    (out / "dataset.json").write_text(json.dumps(earlier))
    if not has_record:
        shutil.rmtree(out / ".terraprep")
    write_scan(tmp_path / "next", 1, "2017-06-12")
    assert line in crop(tmp_path / "next", out, *SMALL, "--dry-run")
    assert line in crop(tmp_path / "next", out, *SMALL)


def test_the_synthetic_demo_is_not_compared_with_the_archive(demo):
    assert info(demo / "data")["archive_days"] == {}
    assert "## Days" not in (demo / "data/README.md").read_text()


# Copies on this machine what Globus would copy between collections. A missing source folder
# would keep a real task waiting for days, unless it is told to skip such errors.
GLOBUS = """
for word; do from=$to; to=$word; done
case "$1 $2" in
"endpoint local-id") echo this-machine ;;
"ls e8feaff4-96cd-11ea-bf90-0e6cccbb0103:"*) ls "$ARCHIVE${to#*:}" ;;
"ls this-machine:"*) ls "${to#*:}" ;;
"task wait") [ "$3" = done ] ;;
transfer*)
    basename "$from" >>"$ARCHIVE/asked"
    if [ -d "$ARCHIVE${from#*:}" ]; then cp -r "$ARCHIVE${from#*:}" "${to#*:}" && echo done
    else case "$*" in *--skip-source-errors*) echo done ;; *) echo waiting ;; esac; fi ;;
*) exit 1 ;;
esac
"""


def dry_run(folder, *options):
    command = [*COMMAND, "crop", "--season", "4", "--dry-run", *options]
    return subprocess.check_output(command, cwd=folder, env=on_path(folder), text=True)


def test_with_no_frames_the_dry_run_prints_the_transfer_and_the_documented_loop(tmp_path):
    printed = dry_run(tmp_path)
    assert re.search(r"2017-06-09 +8,058 captures +0.53 TB", printed)
    assert re.search(r"25 days +172,333 captures +11.37 TB", printed)
    assert f"Never flown: {UNFLOWN}." in printed
    page = (REPOSITORY / "docs/getting-the-data.md").read_text()
    assert printed.endswith(re.search(r"```sh\n(.*?)```", page, re.DOTALL)[1])
    both = dry_run(tmp_path, "--camera", "both")
    assert "22.75 TB" in both and "--include '*_right.tif'" in both
    assert [path.name for path in tmp_path.iterdir()] == ["bin"]


def test_a_mistyped_source_is_still_an_error_and_other_dates_are_named(source, out, tmp_path):
    write_scan(source, 2, "2017-07-12")
    assert "2017-07-12" in crop(source, out, "--dry-run")
    assert "no such folder" in crop(tmp_path / "saeson-4", out, "--dry-run", fails=True)


def test_the_printed_loop_gives_the_bytes_of_one_run(source, tmp_path):
    plots = {"05": BORDER_PLOT, "06": TEST_PLOT, "11": TEST_PLOT, "12": BORDER_PLOT}
    for day, plot in plots.items():
        Capture.over(plot, name(day=f"2017-06-{day}")).write_geotiff(source / "season-4")
    options = ("--from", "2017-06-05", "--to", "2017-06-12", "--size", "32")
    crop(source / "season-4", tmp_path / "clean", *options)
    work = tmp_path / "a b"
    work.mkdir()
    other = Capture.over(TEST_PLOT, name(day="2018-06-05")).write_geotiff(
        work / "terraprep-staging"
    )
    script = dry_run(work, *options, "--out", "it's $mine")
    variables = on_path(work, globus=GLOBUS) | {"ARCHIVE": str(source)}
    run = subprocess.run(["sh", "-c", script], cwd=work, env=variables, stderr=subprocess.PIPE)
    assert run.returncode == 0 and b"no folder for 2017-06-09" in run.stderr
    asked = (source / "asked").read_text().split()
    assert asked == [f"2017-06-{day}" for day in ("05", "06", "09", "11", "12")]
    assert contents(work / "it's $mine") == contents(tmp_path / "clean")
    assert list(work.rglob("*.tif")) == [other]
