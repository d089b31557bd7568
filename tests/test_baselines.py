"""The baselines, through their commands."""

import csv
import json
import os
import subprocess
import sys
import time

import pytest
import timm
import torch
from confined import publish, run_python
from copies import TEST, kaggle_files, picture, plant, write
from helpers import QUICK, REAL, TINY, call, edit_info, files_in, needs_real, rows, terraprep
from loopback_hub import Hub

from baselines import evaluate, predict, reproduce, train

pytestmark = pytest.mark.usefixtures("own_folders")


@pytest.fixture
def run(tmp_path):
    return tmp_path / "run"


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


def table(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def same_weights(one, other, **tolerance):
    first, second = (torch.load(folder / "weights.pt") for folder in (one, other))
    return all(torch.allclose(first[key], second[key], **tolerance) for key in first)


@pytest.mark.parametrize("model", ["whole", "crops", "multires", "forest"])
def test_each_model_learns_the_demo_and_scores_the_same_when_reloaded(demo, run, resnet18, model):
    options = ("--size", 96) + ("--epochs", 10, "--batch", 10, "--lr", 3e-4) * (model != "forest")
    output = call(
        train, "--data", demo / "data", "--model", model, "--out", run, *resnet18, *options
    )
    assert "(synthetic): 20 training and 20 test images" in output and "Test accuracy" in output
    assert metrics(run)["accuracy"] >= 0.7  # Chance is 0.25.
    call(evaluate, run)
    [again] = (run / "evaluations").iterdir()
    assert table(again / "predictions.csv") == table(run / "predictions.csv")
    assert metrics(again).items() <= metrics(run).items()


@needs_real
def test_the_forest_on_real_leaves(out, run, resnet18):
    terraprep("import", REAL / "imageclef2013", "--out", out)
    call(train, "--data", out, "--model", "forest", "--out", run, "--size", 128, *resnet18)
    assert metrics(run)["accuracy"] > 0.85 and metrics(run)["lifeclef_score"] > 0.85
    assert metrics(run)["validation"]["note"] == "2 of 36 observations"


def test_a_run_writes_its_record_and_pictures_and_is_never_overwritten(dataset, tmp_path):
    dataset.rename(tmp_path / "data")
    assert "to go" in call(train, *QUICK)
    [run] = (tmp_path / "runs").iterdir()
    before = files_in(run)
    assert {"curves.png", "confusion.png", "predictions.csv", "weights.pt"} <= before.keys()
    record = json.loads(before["run.json"])
    assert (record["settings"]["model"], record["settings"]["pool"]) == ("multires", "dynamic")
    assert record["versions"]["timm"] == timm.__version__
    assert record["data"]["fingerprint"] == metrics(run)["data"]["fingerprint"]
    guesses = table(run / "predictions.csv")
    assert metrics(run)["accuracy"] == sum(g["cultivar"] == g["predicted"] for g in guesses) / 12
    assert torch.load(run / "weights.pt")["pooling.weights"].tolist() == [1.5, 0.5]

    assert "finished already" in call(train, *QUICK)
    assert "seed 0, not 1" in call(train, *QUICK, "--seed", 1, "--out", run, fails=True)
    assert "is not a run folder" in call(train, *QUICK, "--out", "runs", fails=True)
    assert files_in(run) == before
    call(train, *QUICK, "--seed", 1)
    [other] = set((tmp_path / "runs").iterdir()) - {run}
    assert not same_weights(run, other)


def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(dataset, run, tmp_path):
    words = [str(word) for word in ("--data", dataset, *TINY, "--epochs", 12, "--batch", 4)]
    words += ["--device", "cpu"]
    with subprocess.Popen(
        [sys.executable, "-m", "baselines.train", *words, "--out", run]
    ) as process:
        while not (run / "checkpoint.pt").exists():
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
    assert "is unfinished" in call(evaluate, run, fails=True)
    assert "Resuming after epoch" in call(train, *words, "--out", run)
    call(train, *words, "--out", tmp_path / "unbroken", "--workers", 1)
    assert same_weights(run, tmp_path / "unbroken", rtol=0, atol=0)


def test_with_batch_norm_the_micro_batch_changes_what_is_learnt(dataset, tmp_path):
    for images, passes in ((4, 6), (2, 12)):  # Two epochs of three batches.
        call(train, "--data", dataset, *QUICK, "--micro-batch", images, "--out", images)
        weights = torch.load(tmp_path / f"{images}/weights.pt")
        assert weights["trunks.whole.body.bn1.num_batches_tracked"] == passes
    assert not same_weights(tmp_path / "4", tmp_path / "2", atol=1e-3)


def test_without_batch_norm_parts_and_two_processes_learn_what_one_batch_does(source, tmp_path):
    files = {}
    for n in range(12):  # Seven test images cannot be shared evenly.
        files |= plant(f"{'train' if n < 5 else 'test'}/{n}", ClassId=n % 2)
    terraprep("import", write(source, files), "--out", "odd")
    # ConvNeXt has no batch norm, whose statistics would depend on the parts.
    words = ["--data", "odd", "--backbone", "test_convnext", "--no-pretrained", "--size", 64]
    words += ["--epochs", 2, "--batch", 5, "--pool", "avg"]
    words += ["--device", "cpu", "--precision", "float32"]
    call(train, *words, "--out", "one")
    call(train, *words, "--out", "parts", "--micro-batch", 2)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", 2]
    torchrun += ["--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0"]
    torchrun += ["--local-addr", "127.0.0.1"]
    command = [*torchrun, "-m", "baselines.train", *words, "--out", "two", "--micro-batch", 2]
    output = subprocess.check_output(
        list(map(str, command)), text=True, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    )
    assert output.count("Test accuracy") == 1 and "2 x cpu" in output
    expected = [float(row["probability"]) for row in table(tmp_path / "one/predictions.csv")]
    for other in (tmp_path / "parts", tmp_path / "two"):
        found = [float(row["probability"]) for row in table(other / "predictions.csv")]
        assert (len(found), found) == (7, pytest.approx(expected, abs=1e-4))
        assert same_weights(tmp_path / "one", other, atol=5e-5)


@pytest.mark.parametrize("asked", [False, True])
def test_a_host_with_no_compiler_trains_without_it_unless_it_was_asked_for(
    cropped, run, tmp_path, asked
):
    code = """if True:
        from baselines import train
        from baselines.training import stepper
        stepper.STEPS_WORTH_COMPILING["cpu"] = 1  # As for a long run on a GPU.
        train.main()
    """
    words = ["--data", cropped, *QUICK, "--device", "cpu", "--out", run, *["--compile"] * asked]
    variables = os.environ | {"CXX": "absent", "TORCHINDUCTOR_CACHE_DIR": str(tmp_path / "kernels")}
    command = [sys.executable, "-c", code, *map(str, words)]
    result = subprocess.run(command, env=variables, capture_output=True, text=True)
    said = result.stdout + result.stderr
    assert "torch.compile does not work here" in said and "C++ compiler" in said
    assert "Traceback" not in said
    if asked:
        assert result.returncode == 1 and "Leave out --compile" in said
    else:
        assert "goes on without it" in said and metrics(run)["training"]["compiled"] is False


def test_an_unlabelled_test_split_gives_a_submission_and_no_score(source, out, run, tmp_path):
    terraprep("import", write(source, kaggle_files()), "--out", out)
    assert "no labels" in call(train, "--data", out, *QUICK, "--out", run)
    assert metrics(run)["accuracy"] is None
    out = out.rename(tmp_path / "moved")
    assert "pass --data" in call(predict, run, fails=True)
    call(predict, run, "--data", out, "--flips")
    assert {row["filename"] for row in table(run / "submission.csv")} == {f"{n}.png" for n in TEST}

    words = ("--data", out, *QUICK, "--cells", "whole-max")
    assert "astylianou" in call(reproduce, *words, fails=True)
    assert not (tmp_path / "runs").exists()
    assert "no labels" in call(reproduce, *words, "--submissions")
    assert len(table(tmp_path / "runs/table1/whole-max-lr0.0001/submission.csv")) == 2


def test_the_forest_has_a_forest_a_category_and_writes_the_run_file(source, out, run):
    files = {}
    for n in range(8):
        tags = {"ClassId": n % 2, "ObservationId": n, "Content": "Leaf" if n < 4 else "Stem"}
        files |= plant(f"train/{n}", **tags, Vote=1 if n == 7 else 4)
    files |= plant("test/8", ObservationId=8, Content="Leaf") | plant("test/9", ObservationId=8)
    terraprep("import", write(source, files), "--out", out)
    words = ("--model", "forest", "--no-pretrained", "--layer", "fc1")
    call(train, "--data", out, *words, "--backbone", "vgg11", "--no-validation", "--out", run)
    assert metrics(run)["training"]["windows"] == {"Leaf": 4 * 2, "Stem": 3 * 2}
    lines = [line.split(";") for line in (run / "lifeclef_run.txt").read_text().splitlines()]
    assert [(line[0], line[2]) for line in lines] == [("8", "1"), ("8", "2")]
    assert sum(float(line[3]) for line in lines) == pytest.approx(2, abs=1e-4)
    (run / "weights.pt").unlink()  # VGG's are large.


def test_reproduce_runs_ten_cells_once_and_marks_what_is_quoted(dataset, tmp_path):
    words = ("--data", dataset, *QUICK, "--lr", "crops-max=3e-4")
    output = call(reproduce, *words)
    assert output.startswith("Total time: about")
    report = (tmp_path / "runs/table1/table1.md").read_text()
    assert report.count("% to ") == 10 and "| 78.8% | 0.0001, not tuned |" in report
    for part in (
        "0.0003, given",
        "Paper (quoted)",
        "12 training and 12 test images",
        "not tuned. ",
    ):
        assert part in report
    assert (tmp_path / "runs/table1/figure6.png").exists()
    again = call(reproduce, *words)
    assert again.count("finished already") == 10 and "about 0:00:00" in again
    assert call(reproduce, *words, "--cells", "whole-avg").count("% to ") == 10


def test_a_sweep_chooses_on_validation_and_never_sees_the_test_split(demo, tmp_path, resnet18):
    words = ("--data", demo / "data", *resnet18, "--size", 96, "--epochs", 8, "--batch", 6)
    words += ("--cells", "whole-avg")
    output = call(reproduce, *words, "--sweep", "1e-9,3e-4")
    trials = {
        float(p.name.split("lr")[1]): metrics(p) for p in tmp_path.glob("runs/table1/sweep/*")
    }
    assert [trial["accuracy"] for trial in trials.values()] == [None, None]
    assert trials[3e-4]["validation"]["accuracy"] > trials[1e-9]["validation"]["accuracy"]
    assert "0.0003, swept" in output


def test_a_hub_id_trains_as_its_folder_does(dataset, home, run):
    hub = Hub()
    try:
        publish(hub, home, dataset, "--hf", "--shard-mb", 0.05)
        code = "from baselines.train import main; main()"
        result = run_python(code, hub, home, "--data", hub.repo, *QUICK, "--out", "from hub")
        missing = run_python(code, hub, home, "--data", "lab/other")
    finally:
        hub.close()
    assert result.returncode == 0, result.stderr
    assert "neither a folder here nor a dataset" in missing.stderr
    call(train, "--data", dataset, *QUICK, "--out", run)
    assert metrics(home / "from hub")["data"] == metrics(run)["data"]
    assert table(home / "from hub/predictions.csv") == table(run / "predictions.csv")


@pytest.mark.parametrize("size_changes", [True, False])
def test_an_unreadable_image_is_named_before_training(dataset, run, size_changes):
    image = rows(dataset)[0]
    image["path"].write_bytes(bytes(image["size_bytes"] - size_changes))
    assert image["file_name"] in call(train, "--data", dataset, *QUICK, "--out", run, fails=True)
    assert not run.exists()


def test_a_model_never_learns_from_what_it_is_tested_on(source, out, run, tmp_path):
    files = plant("test/9", picture("train/0"), ClassId=0, ObservationId=1)
    for n in range(6):
        files |= plant(f"train/{n}", ClassId=n % 2, ObservationId=n)
    terraprep("import", write(source, files), "--out", out)
    assert "Left out 2 training images" in call(train, "--data", out, *QUICK, "--out", run)
    assert metrics(run)["training"]["images"] == 4

    other = plant("train/7", ClassId=1) | plant("test/8", picture("train/4"), ClassId=0)
    terraprep("import", write(tmp_path / "other", other), "--out", "seen")
    assert "is in the training data too" in call(evaluate, run, "--data", "seen", fails=True)


def test_outputs_cannot_replace_a_runs_files_or_enter_the_dataset(dataset, run):
    words = ("--data", dataset, *QUICK, "--out")
    assert "inside the dataset" in call(train, *words, dataset / "train/run", fails=True)
    call(train, *words, run)
    assert "not a submission" in call(predict, run, "--out", run / "metrics.json", fails=True)
    (run / "metrics.json").write_text("{")
    assert "metrics.json is damaged" in call(evaluate, run, fails=True)


def test_a_damaged_shard_is_named(dataset, tmp_path):
    terraprep("publish", dataset, "--hf", "--to", tmp_path / "shards")
    shard = tmp_path / "shards/data/test-00000-of-00001.parquet"
    shard.write_bytes(shard.read_bytes()[:-100])
    assert f"{shard.name} cannot be read" in call(train, "--data", "shards", *QUICK, fails=True)


def test_weights_that_would_run_code_are_refused(dataset, run, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    call(train, "--data", dataset, *QUICK, "--out", run)
    torch.save(MakesAFolder(), run / "weights.pt")
    assert "holds more than tensors" in call(evaluate, run, fails=True)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--backbone resnet51", "timm has no model"),
        ("--backbone resnet50.nothing", "timm has no model"),
        ("--model forest --epochs 3", "--epochs does not apply"),
        ("--model forest --layer fc1 --backbone resnet18", "needs a VGG"),
        ("--validation", "has 1. Pass --no-validation"),
        ("--backbone inception_v3 --size 64 --no-pretrained", "cannot run at --size 64"),
        ("--lr 0", "--lr is 0"),
        ("--data absent", "is not a terraprep dataset"),
    ],
)
def test_a_mistake_gets_its_cause(dataset, run, options, message):
    data = () if "--data" in options else ("--data", dataset)
    assert message in call(train, *data, "--out", run, *options.split(), fails=True)
    assert not run.exists()


def test_an_unfinished_dataset_and_other_classes_are_refused(dataset, demo, run):
    call(train, "--data", dataset, *QUICK, "--out", run)
    assert "does not have the 2 classes" in call(evaluate, run, "--data", demo / "data", fails=True)
    edit_info(dataset, finished=False)
    assert "is unfinished" in call(train, "--data", dataset, *QUICK, fails=True)


@pytest.mark.parametrize(
    ("absent", "message"),
    [
        ("rasterio pyproj shapely datasets pydantic orjson cv2 rich loky sklearn", "Test accuracy"),
        ("torch", 'pip install ".[baselines]"'),
    ],
)
def test_it_runs_on_a_bare_gpu_image_and_names_a_missing_extra(dataset, absent, message):
    code = f"import sys; sys.modules.update(dict.fromkeys({absent.split()})); "
    code += "from baselines.train import main; main()"
    command = [sys.executable, "-c", code, "--data", dataset, *map(str, QUICK)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert message in result.stdout + result.stderr


def test_help_does_not_import_torch():
    code = "import sys; from baselines import audit, evaluate, predict, reproduce, train; "
    code += "print(*sys.modules)"
    assert "torch" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_float16_scales_its_loss_and_learns(dataset, run):
    words = (*TINY, "--epochs", 6, "--batch", 4, "--precision", "float16")
    call(train, "--data", dataset, *words, "--out", run)
    first, *_, last = metrics(run)["training"]["epochs"]
    assert last["loss"] < first["loss"]
