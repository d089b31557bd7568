"""Recipes, the dry run, and what a user's mistake gets."""

import importlib
import inspect
import os
import re
import shlex
import subprocess
import sys
from datetime import date

import pytest
from archive import Capture, rewrite
from helpers import (
    BORDER_PLOT,
    CULTIVAR,
    OTHER,
    REPOSITORY,
    TRAIN_PLOT,
    call,
    contents,
    crop,
    info,
    name,
    terraprep,
    write_scan,
)

import terraprep as api
from terraprep import crop_frames, plan_crops, season_recipe
from terraprep.cli.main import main
from terraprep.parallel import worker_count


def test_season_4s_default_is_the_100_lowest_numbers_in_june():
    recipe, everything = season_recipe(4), season_recipe(4, cultivars="all").classes
    assert len(everything) == 349
    assert set(recipe.classes) == set(sorted(everything, key=lambda pi: int(pi[3:]))[:100])
    assert (recipe.first_day, recipe.last_day) == (date(2017, 6, 1), date(2017, 6, 30))


def test_season_6s_default_is_every_cultivar_in_both_halves_all_season():
    recipe = season_recipe(6)
    assert len(recipe.classes) == 324
    assert (recipe.first_day, recipe.last_day) == (date(2018, 4, 25), date(2018, 8, 2))
    labelled = zip(recipe.field.plots, recipe.field.labels, strict=True)
    assert {label for plot, label in labelled if plot.border} == {None}


@pytest.mark.parametrize(
    "typed", ["PI257599,PI154987", " pi 257599 ; Pi_154987,", "PI-154987\nPI_257599,PI257599"]
)
def test_cultivars_are_understood_in_any_spelling(typed):
    assert season_recipe(4, cultivars=typed).classes == (OTHER, CULTIVAR)


@pytest.mark.parametrize(
    ("first", "last", "expected"),
    [
        ("2017/6/9", "20170610", ("2017-06-09", "2017-06-10")),
        ("2017-06-09", None, ("2017-06-09", "2017-06-30")),
        (None, "2017-07-09", ("2017-06-01", "2017-07-09")),
        ("2017-07-01", None, ("2017-07-01", "2017-09-21")),
        (None, "2017-05-31", ("2017-04-20", "2017-05-31")),
    ],
)
def test_dates(first, last, expected):
    recipe = season_recipe(4, first_day=first, last_day=last)
    assert (str(recipe.first_day), str(recipe.last_day)) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--season 5", "Choose from: 4, 6"),
        ("--cultivars PI_25759", "closest names are PI_257599"),
        ("--cultivars SP1615", "only in border plots"),
        ("--cultivars ,", "is empty"),
        ("--from 06/09/2017", "year-month-day"),
        ("--to 2017-06-31", "is no date"),
        ("--from 2017-06-09 --to 2017-06-01", "is after"),
        ("--from 2018-06-01", "ran from 2017-04-20 to 2017-09-21"),
        ("--margin -0.1", "--margin is -0.1"),
        ("--margin 10", "half of a plot's width"),
        ("--margin nan", "--margin is nan"),
        ("--size 0", "--size is 0"),
        ("--workers 0", "--workers is 0"),
        ("--source absent", "absent: there is no such folder"),
        ("--source README.md", "README.md is a file"),
        ("--from 2017-06-20", "date from 2017-06-09 to 2017-06-09"),
        ("--cultivars PI_19770", f"Range {TRAIN_PLOT[0]} Column {TRAIN_PLOT[1]} ({CULTIVAR})"),
        ("--camera right", "the image is missing"),
        ("--margin 0.76", "Lower --margin"),
        ("--source=", "it is empty"),
        ("--out /dev/null/data", "Not a directory"),
    ],
)
def test_a_mistake_gets_its_cause_and_leaves_nothing(source, out, options, message):
    Capture.over(TRAIN_PLOT, name()).write_raw(source)
    assert message in crop(source, out, *options.split(), fails=True)
    assert not out.exists()


def test_an_empty_source_says_where_it_looked_and_how_to_get_frames(source, out):
    output = crop(source, out, fails=True)
    assert str(source) in output and "ncsa#terra-public" in output and "terraprep demo" in output


def test_a_dry_run_counts_what_the_run_then_makes_and_writes_nothing(source, out):
    images = write_scan(source, 7)
    rewrite(images[0], b"")
    Capture.over(BORDER_PLOT, name(50)).write_raw(source)
    recipe = season_recipe(4)
    plan = plan_crops(recipe, source, out, workers=2)
    assert "Disk needed: about" in crop(source, out, "--dry-run")
    assert not out.exists()

    made = crop_frames(recipe, source, out, workers=1)
    assert (plan.frames, plan.skipped, plan.notes) == (made.frames, made.skipped, made.notes)
    assert [(c.images, c.plots) for c in plan.splits.values()] == [(3, 2), (3, 2)]
    assert [(c.images, c.plots) for c in made.splits.values()] == [(3, 2), (3, 2)]
    assert plan_crops(recipe, source, out, workers=1).new_bytes == 0 < plan.new_bytes


def test_a_dry_run_refuses_what_the_run_would(source, out, demo):
    write_scan(source, 1)
    crop(source, out)
    assert "is a synthetic frame" in crop(demo / "archive", out, "--dry-run", fails=True)


@pytest.mark.parametrize("function", ["season_recipe", "plots_recipe", "manifest_recipe"])
def test_every_option_of_crop_is_a_named_parameter(function):
    parameters = inspect.signature(getattr(api, function)).parameters
    of_a_run = {"out", "source", "workers", "scheduler", "dry_run", "manifest"}
    options = {option.name for option in main.commands["crop"].params}
    assert parameters.keys() - {"manifest"} == options - of_a_run
    assert parameters["size"].annotation == int | None


def test_the_public_names_are_those_of_the_manual():
    manual = (REPOSITORY / "docs/python-api.md").read_text()
    documented = {*re.findall(r"^\| `(\w+)\(", manual, re.M), "TerraprepError", "NothingToCrop"}
    assert {getattr(api, name).__name__ for name in api.__all__} == documented


def test_the_cards_command_rebuilds_the_dataset(source, out, tmp_path):
    write_scan(source, 4)
    crop(source, out, "--cultivars", "PI257599", "--size", 64, "--margin", 0.1, "--format", "png")
    _, *words = shlex.split(info(out)["command"])
    words[words.index("--out") + 1] = tmp_path / "again"
    terraprep(*words, "--source", source)
    assert contents(tmp_path / "again") == contents(out)


def test_progress_gives_the_rate_and_the_time_left(source, out):
    write_scan(source, 2)
    assert "Cropping: 2 of 2 images" in (output := crop(source, out))
    assert "/s, 0:00:00 left" in output


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_the_default_workers_are_the_cores_allotted(monkeypatch):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        assert worker_count(None) == 1
    finally:
        os.sched_setaffinity(0, cores)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    assert worker_count(None) == 1


def test_help_loads_no_heavy_library():
    script = "import sys, terraprep.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "pyarrow", "pydantic", "rich", "cv2"} & set(loaded)


@pytest.mark.parametrize("module", ["audit", "evaluate", "predict", "reproduce", "train"])
def test_each_baselines_help_has_an_example(module):
    output = call(importlib.import_module(f"baselines.{module}"), "--help")
    assert f"  python -m baselines.{module}" in output


@pytest.mark.parametrize("command", main.commands)
def test_each_commands_help_has_an_example(command):
    assert f"  terraprep {command}" in terraprep(command, "--help")


@pytest.mark.parametrize(
    ("absent", "extra", "words"),
    [
        ("s3fs", "s3", ["--source", "s3://bucket/season-4"]),
        ("distributed", "cluster", ["--source", ".", "--scheduler", "tcp://127.0.0.1:1"]),
    ],
)
def test_a_missing_extra_says_what_to_install(source, out, absent, extra, words):
    write_scan(source, 1)
    code = f"import sys; sys.modules['{absent}'] = None; import terraprep.__main__"
    command = [sys.executable, "-c", code, "crop", "--season", "4", "--out", out, *words]
    result = subprocess.run(command, cwd=source, capture_output=True, text=True)
    assert f'pip install ".[{extra}]"' in result.stderr
