"""Times each command on an input, and on ten times as much."""

import argparse
import io
import shutil
import tempfile
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from linked_month import JUNE, write_raw_month
from options import option_parser
from PIL import Image
from playwright.sync_api import sync_playwright
from textured_mosaic import write_trial
from timing import TERRAPREP, Cost, cost_of, print_header, print_row

import terraprep
from terraprep.imagery.gantry.capture_time import name_of


def write_copy(folder: Path, images: int, photos: Path) -> None:
    """The authors' layout of Sorghum-100 at 256 px. A comment makes each file unlike the rest."""
    files, cultivars, lines = [], terraprep.season_recipe(4).classes, ["filename,cultivar"]
    for photo in sorted(photos.glob("*.jp*g")):
        Image.open(photo).resize((256, 256)).save(data := io.BytesIO(), "JPEG", comment="#" * 9)
        files.append(data.getvalue())
    for number in range(images):
        name = f"{name_of(JUNE + timedelta(number // 200 % 30, number // 10, 0, number % 10))}.jpg"
        cultivar, is_test = cultivars[number // 2 % 100], number % 2
        path = folder / ("test" if is_test else f"train/{cultivar}") / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(files[number % len(files)].replace(b"#" * 9, b"%9d" % number))
        lines += [f"{name},{cultivar}"] * is_test
    (folder / "test_data.csv").write_text("\n".join(lines))


def opening_cost(page: Path) -> Cost:
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        return cost_of(lambda: tab.goto(page.as_uri()) and tab.screenshot())


def costs(times: int, options: argparse.Namespace, at: Path) -> Iterator[tuple[str, Cost, Cost]]:
    """Each work's name, and its cost as a command and as a call."""

    def both(name: str, words: list, call) -> tuple[str, Cost, Cost]:
        for out in "ab":
            shutil.rmtree(at / out, ignore_errors=True)
        return name, cost_of([*TERRAPREP, *words]), cost_of(call)

    a, b, data, plots = at / "a", at / "b", at / "data", at / "plots.gpkg"
    write_raw_month(at / "month", 1000 * times, options.seed)
    yield both(
        f"`crop`, {1000 * times:,} captures",
        ["crop", "--season", 4, "--size", 256, "--source", at / "month", "--out", a],
        lambda: terraprep.crop_frames(terraprep.season_recipe(4, size=256), at / "month", b),
    )
    write_trial(at, 2000 * times, 0.05, options.photos, options.seed)
    yield both(
        f"`crop`, {2000 * times:,} plots",
        ["crop", "--plots", plots, "--label", "entry", "--source", at / "flight", "--out", a],
        lambda: terraprep.crop_frames(terraprep.plots_recipe(plots, "entry"), at / "flight", b),
    )
    write_copy(at / "copy", 5000 * times, options.photos)
    rows = f"{5000 * times:,} images"
    yield both(
        f"`import`, {rows}",
        ["import", at / "copy", "--out", a],
        lambda: terraprep.import_copy(at / "copy", data),
    )
    yield both(f"`verify`, {rows}", ["verify", data], lambda: terraprep.verify_dataset(data))
    for flag, publish in (
        ("--hf", terraprep.publish_to_hub),
        ("--kaggle", terraprep.publish_to_kaggle),
    ):
        yield both(
            f"`publish {flag} --to`, {rows}",
            ["publish", data, flag, "--licence", "other", "--to", a],
            lambda publish=publish: publish(data, licence="other", to=b),
        )
    yield both(f"`report`, {rows}", ["report", data], lambda: terraprep.write_report(data))
    yield f"Opening the report in Chromium, {rows}", opening_cost(data / "report/index.html"), None


def main() -> None:
    options = option_parser(__doc__).parse_args()
    found = []
    for times in (1, 10):
        with tempfile.TemporaryDirectory() as scratch:
            found.append(list(costs(times, options, Path(scratch))))
    print_header("Work", "A tenth", "All", "Growth", "Python API", "Memory")
    for (_, small, small_call), (name, large, call) in zip(*found, strict=True):
        print_row(
            name,
            *(f"{cost.seconds:.1f} s" for cost in (small, large)),
            f"{large.seconds / small.seconds:.1f}x",
            f"{small_call.seconds:.1f} to {call.seconds:.1f} s" if call else "",
            f"{small.megabytes:.0f} to {large.megabytes:.0f} MB" if call else "",
        )


if __name__ == "__main__":
    main()
