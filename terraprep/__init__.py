"""Turn field imagery into a labelled, plot-disjoint dataset."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from terraprep.errors import NothingToCrop, TerraprepError

if TYPE_CHECKING:
    from terraprep.alignment.align import align_map
    from terraprep.alignment.overlay import draw_overlay
    from terraprep.crop.run import crop_frames, plan_crops
    from terraprep.crop.transfer import plan_transfer
    from terraprep.dataset.verify import verify_dataset
    from terraprep.demo.run import run_demo
    from terraprep.importers.run import import_copy
    from terraprep.publish.hub import publish_to_hub
    from terraprep.publish.kaggle import publish_to_kaggle
    from terraprep.recipe.making import manifest_recipe, plots_recipe, season_recipe
    from terraprep.report.write import write_report

__version__ = "0.1.0"
__all__ = [
    "NothingToCrop",
    "TerraprepError",
    "align_map",
    "crop_frames",
    "draw_overlay",
    "import_copy",
    "manifest_recipe",
    "plan_crops",
    "plan_transfer",
    "plots_recipe",
    "publish_to_hub",
    "publish_to_kaggle",
    "run_demo",
    "season_recipe",
    "verify_dataset",
    "write_report",
]

# Loaded on first use, so that `--help` and worker processes import only what they need.
_NAMES_IN = {
    "alignment.align": ["align_map"],
    "alignment.overlay": ["draw_overlay"],
    "crop.run": ["crop_frames", "plan_crops"],
    "crop.transfer": ["plan_transfer"],
    "dataset.verify": ["verify_dataset"],
    "demo.run": ["run_demo"],
    "importers.run": ["import_copy"],
    "publish.hub": ["publish_to_hub"],
    "publish.kaggle": ["publish_to_kaggle"],
    "recipe.making": ["manifest_recipe", "plots_recipe", "season_recipe"],
    "report.write": ["write_report"],
}


def __getattr__(name: str) -> Any:
    for module, names in _NAMES_IN.items():
        if name in names:
            return getattr(import_module(f"terraprep.{module}"), name)
    raise AttributeError(f"module 'terraprep' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
