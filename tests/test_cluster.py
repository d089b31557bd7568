"""A real Dask scheduler and two worker processes, on the loopback address."""

import pickle
import subprocess
import sys
import tarfile
import time
from contextlib import ExitStack
from types import SimpleNamespace

import distributed
import psutil
import pytest
from archive import rewrite
from helpers import COMMAND, contents, crop, crop_plots, info, write_scan
from trial import Trial

CAPTURES = 300
SMALL = ("--size", "512")


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scan")
    rewrite(write_scan(folder / "source", CAPTURES)[5], b"short")
    crop(folder / "source", folder / "clean", *SMALL, "--workers", 2)
    return folder / "source", contents(folder / "clean")


@pytest.fixture
def cluster(tmp_path):
    file = tmp_path / "scheduler.json"
    with ExitStack() as stack:

        def start(*words):
            words += ("--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", file)
            words += ("--dashboard-address", "127.0.0.1:0")
            process = psutil.Popen(
                [sys.executable, "-m", "dask", *words], stderr=subprocess.DEVNULL, cwd="/"
            )
            stack.callback(process.communicate)
            stack.callback(lambda: process.poll() is None and process.kill())
            return process

        scheduler = start("scheduler", "--port", "0")
        workers = [start("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)]
        client = stack.enter_context(distributed.Client(scheduler_file=file, timeout=60))
        client.wait_for_workers(2, timeout=60)
        yield SimpleNamespace(
            client=client,
            address=client.scheduler.address,
            scheduler=scheduler,
            workers=workers,
            file=file,
        )


def start_crop(source, out, address):
    words = ["crop", "--season", "4", "--source", source, "--out", out, *SMALL]
    run = subprocess.Popen(
        [*COMMAND, *words, "--scheduler", address], stderr=subprocess.PIPE, text=True
    )
    while not list(out.glob("t*/*/*.jpg")):
        assert run.poll() is None, run.stderr.read()
        time.sleep(0.01)
    return run


def test_a_cluster_that_loses_a_worker_gives_the_local_bytes(scan, out, cluster):
    class Sizes(distributed.WorkerPlugin):
        def setup(self, worker):
            self.worker, worker.result_sizes = worker, []

        def transition(self, key, start, finish, **details):
            if finish == "memory":
                self.worker.result_sizes.append(len(pickle.dumps(self.worker.data[key])))

    cluster.client.register_plugin(Sizes())
    run, held = start_crop(scan[0], out, cluster.address), []
    cluster.workers[0].kill()
    assert len(list(out.glob("t*/*/*.jpg"))) < CAPTURES / 2
    while run.poll() is None:
        held.append(
            cluster.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))
        )
        time.sleep(0.05)
    assert run.returncode == 0, run.communicate()[1]
    assert contents(out) == scan[1]
    [results] = cluster.client.run(lambda dask_worker: dask_worker.result_sizes).values()
    assert 0 < max(held) <= 12 < len(results) / 2
    assert max(results) < min(path.stat().st_size for path in out.rglob("*.jpg"))


def test_a_lost_scheduler_is_named_and_a_local_run_finishes(scan, out, cluster):
    run = start_crop(scan[0], out, cluster.file)
    cluster.scheduler.kill()
    errors = run.communicate(timeout=120)[1]
    assert run.returncode == 1 and "is gone" in errors and "Traceback" not in errors
    assert not info(out)["finished"]
    crop(scan[0], out, *SMALL, "--workers", 2)
    assert contents(out) == scan[1]


def test_archives_and_mosaics_run_on_a_cluster_too(source, out, tmp_path, cluster):
    write_scan(tmp_path / "frames", 4)
    with tarfile.open(source / "scan.tar", "w") as archive:
        archive.add(tmp_path / "frames", ".")
    mosaic, plots = Trial().write_mosaic(tmp_path / "a.tif"), Trial().write_map(tmp_path / "a.shp")
    for folder, options in ((out, ("--scheduler", cluster.address)), (tmp_path / "local", ())):
        crop(source, folder / "frames", *options)
        crop_plots(plots, mosaic, folder / "plots", *options)
    assert contents(out) == contents(tmp_path / "local")


def test_no_scheduler_is_a_message(scan, out, tmp_path):
    said = crop(scan[0], out, "--scheduler", tmp_path / "absent.json", fails=True)
    assert "No Dask scheduler answers" in said and not out.exists()
