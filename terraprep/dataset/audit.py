"""`report/audit.json`: what `baselines.audit` found, for the report to show."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from terraprep.dataset.atomic import write_json

AUDIT = "audit.json"
_LEAST_SHOWN = 3


@dataclass(frozen=True, slots=True)
class Suspect:
    """A plot whose label may be wrong or, in a collection of photographs, a plant."""

    name: str
    label: str
    score: float  # How much more it looks like `resembles` than like its own class.
    is_flagged: bool
    resembles: str
    replicate: str  # Its label's other plot that is most like it.
    lookalike: str  # The plot of `resembles` that is most like it.
    swapped_with: str | None
    verdict: str
    pictures: list[list[str | None]]  # By date: image ids of it, its replicate and its lookalike.


@dataclass(frozen=True, slots=True)
class Audit:
    fingerprint: str  # Of the dataset when it was audited.
    notes: list[str]
    ranking: list[Suspect]  # The most suspect first.

    @property
    def flagged(self) -> list[Suspect]:
        return [suspect for suspect in self.ranking if suspect.is_flagged]

    def to_show(self, most: int) -> list[Suspect]:
        """Returns the suspects to show: all the flagged, and a few even if none is flagged."""
        return self.ranking[: min(most, max(_LEAST_SHOWN, len(self.flagged)))]


def write_audit(folder: Path, audit: Audit) -> None:
    write_json(folder / AUDIT, asdict(audit))


def read_audit(folder: Path) -> Audit | None:
    """Returns the saved audit, or None if it is absent or damaged and must be made again."""
    try:
        saved = json.loads((folder / AUDIT).read_bytes())
        return Audit(**saved | {"ranking": [Suspect(**suspect) for suspect in saved["ranking"]]})
    except (FileNotFoundError, ValueError, LookupError, TypeError, RecursionError):
        return None
