"""Turn field imagery into a labelled, plot-disjoint dataset."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from terraprep.errors import NothingToCrop as NothingToCrop
from terraprep.errors import TerraprepError as TerraprepError

if TYPE_CHECKING:
    from terraprep.alignment.align import align_map as align_map
    from terraprep.alignment.overlay import draw_overlay as draw_overlay
    from terraprep.crop.dry_run import plan_crops as plan_crops
    from terraprep.crop.recipes import manifest_recipe as manifest_recipe
    from terraprep.crop.recipes import plots_recipe as plots_recipe
    from terraprep.crop.recipes import season_recipe as season_recipe
    from terraprep.crop.run import crop_frames as crop_frames
    from terraprep.crop.transfer import plan_transfer as plan_transfer
    from terraprep.dataset.verify import verify_dataset as verify_dataset
    from terraprep.demo.run import run_demo as run_demo
    from terraprep.importers.run import import_copy as import_copy
    from terraprep.publish.hub import publish_to_hub as publish_to_hub
    from terraprep.publish.kaggle import publish_to_kaggle as publish_to_kaggle
    from terraprep.report.write import write_report as write_report

__version__ = "0.1.0"

# Loaded on first use, so that `--help` and worker processes import only what they need.
_MODULE_OF = {
    "crop_frames": "terraprep.crop.run",
    "plan_crops": "terraprep.crop.dry_run",
    "plan_transfer": "terraprep.crop.transfer",
    "run_demo": "terraprep.demo.run",
    "manifest_recipe": "terraprep.crop.recipes",
    "plots_recipe": "terraprep.crop.recipes",
    "season_recipe": "terraprep.crop.recipes",
    "verify_dataset": "terraprep.dataset.verify",
    "draw_overlay": "terraprep.alignment.overlay",
    "align_map": "terraprep.alignment.align",
    "write_report": "terraprep.report.write",
    "import_copy": "terraprep.importers.run",
    "publish_to_hub": "terraprep.publish.hub",
    "publish_to_kaggle": "terraprep.publish.kaggle",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'terraprep' has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name]), name)
