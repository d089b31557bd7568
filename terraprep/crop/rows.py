"""The row and the path that a recipe gives to a crop."""

from terraprep.crop.encode import SUFFIXES
from terraprep.crop.recipe import Recipe
from terraprep.crop.result import Crop, Result
from terraprep.dataset.files import class_folders
from terraprep.dataset.schema import Row
from terraprep.field.rows import plot_columns, time_columns


class Labeller:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe, self._field = recipe, recipe.field
        self._folders = dict(zip(recipe.classes, class_folders(recipe.classes), strict=True))

    def path(self, image_id: str, crop: Crop) -> str:
        """Within the dataset folder."""
        plot = self._field.plots[crop.plot]
        name = image_id + SUFFIXES[self._recipe.format]
        return f"{plot.split}/{self._folders[str(plot.label)]}/{name}"

    def row(self, result: Result, crop: Crop) -> Row:
        plot = self._field.plots[crop.plot]
        row = plot_columns(plot) | time_columns(crop.taken, self._recipe.sown) | crop.columns
        return row | {
            "flags": row["flags"] + crop.flags,
            "split": plot.split,
            "label": self._field.labels[crop.plot],
            "file_name": self.path(result.image_id, crop).partition("/")[2],
            "image_id": result.image_id,
            "source": result.source,
        }
