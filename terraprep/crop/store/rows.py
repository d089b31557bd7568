"""The path and the row that a recipe gives to a crop."""

from terraprep.crop.encode import SUFFIXES
from terraprep.crop.result import Crop, Result
from terraprep.dataset.files import class_folders
from terraprep.dataset.schema import Row
from terraprep.field.rows import plot_columns, time_columns
from terraprep.recipe.recipe import Recipe


class Labeller:
    def __init__(self, recipe: Recipe) -> None:
        self._field, self._sown = recipe.field, recipe.options.sown
        self._suffix, self._folders = SUFFIXES[recipe.options.format], class_folders(recipe.classes)

    def short_row(self, result: Result, crop: Crop) -> Row:
        """Returns the columns that say where a crop goes, which are all that a dry run needs."""
        plot, label = self._field.plots[crop.plot], self._field.labels[crop.plot]
        assert label is not None  # Only selected plots are cropped.
        return {
            "split": plot.split,
            "file_name": f"{self._folders[label]}/{result.image_id}{self._suffix}",
            "source": result.source,
            "plot": plot.name,
            "label": label,
            "size_bytes": crop.columns["size_bytes"],
            "flags": crop.flags,
        }

    def row(self, result: Result, crop: Crop) -> Row:
        row = plot_columns(self._field.plots[crop.plot]) | time_columns(crop.taken, self._sown)
        own = {"image_id": result.image_id, "flags": row["flags"] + crop.flags}
        return row | crop.columns | self.short_row(result, crop) | own
