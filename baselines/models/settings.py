"""The settings of a run and of its hardware. This imports no PyTorch, so `--help` can use it."""

import hashlib
from dataclasses import dataclass, fields, replace

from terraprep.dataset import TerraprepError

NETWORKS = ("whole", "crops", "multires")
MODELS = (*NETWORKS, "forest")
POOLINGS = ("avg", "max", "outlier", "dynamic")
LAYERS = ("pool", "fc1", "fc2")

_BACKBONES = {
    "network": "resnet50.tv_in1k",
    "pool": "resnet18.tv_in1k",  # In a forest it is as accurate as the others, and much faster.
    "fc1": "vgg16.tv_in1k",
    "fc2": "vgg16.tv_in1k",
}
_NETWORK_ONLY = ("pool", "epochs", "batch", "lr")
_FOREST_ONLY = ("layer", "min_vote")
# The settings of version 0.1.0, in the order that every run's name hashes them. Never change these.
_ALWAYS_HASHED = (
    "model backbone size validation pretrained seed flips use_test pool epochs batch lr layer "
    "min_vote"
)


@dataclass(frozen=True, slots=True)
class Settings:
    """Everything that defines a run's result.

    A new field's default must mean what runs did without it, and `resolved` must leave that default
    alone. Stored runs then keep their names, and still open and resume.
    """

    model: str = "multires"
    backbone: str = ""
    size: int = 0
    validation: bool | None = None
    pretrained: bool = True
    seed: int = 0
    flips: bool = False
    use_test: bool = True  # False for the runs that choose a setting.
    pool: str = "dynamic"
    epochs: int = 20
    batch: int = 30
    lr: float = 1e-4
    layer: str = "pool"
    min_vote: float = 3.0

    @property
    def is_forest(self) -> bool:
        return self.model == "forest"

    @property
    def cell(self) -> str:
        """Returns the model's name with its pooling or layer, such as `multires-dynamic`."""
        return f"{self.model}-{self.layer if self.is_forest else self.pool}"

    def resolved(self, has_observations: bool) -> "Settings":
        """Checks the settings, and fills in the model's default backbone, size and validation."""
        for name, choices in (("model", MODELS), ("pool", POOLINGS), ("layer", LAYERS)):
            if getattr(self, name) not in choices:
                raise TerraprepError(f"--{name} must be one of {', '.join(choices)}.")
        if not 0 < self.lr < 1:
            raise TerraprepError(f"--lr is {self.lr}. Give a rate such as 1e-4.")
        for field in fields(self):
            is_foreign = field.name in (_NETWORK_ONLY if self.is_forest else _FOREST_ONLY)
            if is_foreign and getattr(self, field.name) != field.default:
                option = field.name.replace("_", "-")
                raise TerraprepError(f"--{option} does not apply to --model {self.model}.")
        backbone = self.backbone or _BACKBONES[self.layer if self.is_forest else "network"]
        by_default = self.is_forest and has_observations
        return replace(
            self,
            backbone=backbone.removeprefix("timm/"),
            size=self.size or (231 if self.is_forest else 512),
            validation=by_default if self.validation is None else self.validation,
        )

    def run_name(self, fingerprint: str) -> str:
        """Returns a name that depends only on the settings and the data, so that a run resumes."""
        names = _ALWAYS_HASHED.split()
        changed = {f.name for f in fields(self) if getattr(self, f.name) != f.default}
        names += sorted(changed - set(names))
        values = ", ".join(f"{name}={getattr(self, name)!r}" for name in names)
        digest = hashlib.sha256(f"Settings({values}){fingerprint}".encode()).hexdigest()
        return f"{self.cell}-{digest[:6]}"


@dataclass(frozen=True, slots=True)
class Hardware:
    """The options for how a run uses the machine. Those left as None are chosen automatically."""

    device: str | None = None
    precision: str | None = None
    micro_batch: int | None = None
    compile: bool | None = None
    workers: int | None = None
    cache: str | None = None
