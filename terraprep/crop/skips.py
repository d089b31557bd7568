"""`skipped.csv` across runs: an earlier line stays until its input is looked at again."""

from collections.abc import Iterable

from terraprep.crop.result import capture_name
from terraprep.dataset.skipped import Skip
from terraprep.imagery.gantry.capture_time import capture_in


class SkipList:
    def __init__(self, earlier: Iterable[Skip]) -> None:
        self._earlier, self._new = list(earlier), set[Skip]()
        self._examined: set[str] = set()
        self._folders: set[str] = set()
        self._files: set[str] = set()

    def listed(self, folders: set[str], files: set[str], unusable: Iterable[Skip]) -> None:
        """`files` are the archives and rasters in `folders`."""
        self._folders, self._files = folders, files
        self._new.update(unusable)

    def examined(self, image_id: str, skips: Iterable[Skip]) -> None:
        self._examined.update((image_id, capture_name(image_id)))
        self._new.update(skips)

    def lines(self) -> list[Skip]:
        return sorted(self._new.union(s for s in self._earlier if not self._is_renewed(s.path)))

    def _is_renewed(self, path: str) -> bool:
        _, is_of_a_plot, image_id = path.rpartition("#")
        if path in self._files or (is_of_a_plot and image_id in self._examined):
            return True
        if capture := capture_in(path):
            return capture in self._examined
        folder, slash, _ = path.removesuffix("/").rpartition("/")
        return not is_of_a_plot and folder + slash in self._folders
