"""Needs a GPU, and no GDAL: pytest --noconftest tests/test_gpu.py"""

import json
import subprocess
import sys

import pytest
import torch
from PIL import Image
from textured_dataset import write_dataset

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


@pytest.mark.parametrize("options", ["--compile", "--precision float16"])
def test_the_default_model_trains_within_16_gb(tmp_path, options):
    Image.effect_noise((64, 64), 40).save(tmp_path / "photo.png")
    write_dataset(tmp_path / "data", 60, tmp_path, seed=0)
    code = """if True:
        import torch
        from baselines.models.machine import Machine
        from baselines.train import main
        total = torch.cuda.get_device_properties(0).total_memory
        torch.cuda.set_per_process_memory_fraction(min(1.0, 15e9 / total))
        Machine.memory_bytes = min(total, 16 * 10**9)
        main()
    """
    words = ["--data", tmp_path / "data", "--out", tmp_path / "run", "--cache", tmp_path / "cache"]
    words += ["--no-pretrained", "--epochs", "3", *options.split()]
    subprocess.run([sys.executable, "-c", code, *words], check=True)
    training = json.loads((tmp_path / "run/metrics.json").read_text())["training"]
    assert 1 < training["micro_batch"] < 30
    assert training["epochs"][-1]["loss"] < training["epochs"][0]["loss"]
