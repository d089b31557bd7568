"""`skipped.csv` across runs: an earlier line stays until its input is looked at again."""

from collections.abc import Iterable

from terraprep.dataset.skipped import Skip
from terraprep.imagery.search import Imagery
from terraprep.imagery.sensors import scene_named_in


class SkipList:
    def __init__(self, earlier: Iterable[Skip]) -> None:
        self._earlier, self._new = list(earlier), set[Skip]()
        self._examined: set[str] = set()
        self._folders: set[str] = set()
        self._files: set[str] = set()

    def listed(self, imagery: Imagery) -> None:
        """Renews the lines about the folders and files that a run has listed."""
        self._folders, self._files = imagery.folders, imagery.files
        self._new.update(imagery.unusable)

    def examined(self, names: Iterable[str], skips: Iterable[Skip]) -> None:
        """Renews the lines about these images and scenes."""
        self._examined.update(names)
        self._new.update(skips)

    def lines(self) -> list[Skip]:
        return sorted(self._new.union(s for s in self._earlier if not self._is_renewed(s.path)))

    def _is_renewed(self, path: str) -> bool:
        _, is_of_a_view, image_id = path.rpartition("#")
        if path in self._files or (is_of_a_view and image_id in self._examined):
            return True
        if scene := scene_named_in(path):
            return scene in self._examined
        folder, slash, _ = path.removesuffix("/").rpartition("/")
        return not is_of_a_view and folder + slash in self._folders
