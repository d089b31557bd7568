"""The record, in `dataset.json`, of whether the labels fit the pictures."""

from dataclasses import dataclass

from terraprep.errors import TerraprepError


@dataclass(frozen=True, slots=True)
class LabelCheck:
    """Scores say how much more alike replicates look than chance, in standard deviations."""

    verdict: str  # `fits`, `not checked` or `objects`.
    score: float | None = None
    p_value: float | None = None
    plots: int = 0
    reason: str | None = None  # Why the labels are not checked.
    mistake: str | None = None
    better_score: float | None = None  # With the mistake mended.
    remedy: str | None = None
    trusted: bool = False  # By --trust-labels, although the check objects.

    @property
    def is_blocking(self) -> bool:
        return self.verdict == "objects" and not self.trusted

    def __str__(self) -> str:
        if self.score is None:
            return f"The labels are not checked against the pictures, because {self.reason}."
        score = f"Replicates score {self.score:.1f} over {self.plots:,} plots, where chance is 0"
        if self.verdict == "fits":
            return f"The labels fit the pictures. {score} (p = {self.p_value:.2g})."
        if self.verdict == "not checked":
            return f"The labels are not checked, because {self.reason}. {score}."
        override = " They were kept as they are, with --trust-labels." if self.trusted else ""
        return (
            f"The labels seem to be on the wrong plots: {self.mistake}. {score}, and would score "
            f"{self.better_score:.1f} with that mended.{override}"
        )


def require_trusted(check: LabelCheck | None, state: str) -> None:
    """Refuses labels that the check objects to. `state` says what has become of the dataset."""
    if check and check.is_blocking:
        raise TerraprepError(
            f"{check}\n{check.remedy} If you have made sure that they are right, as with "
            f"`terraprep overlay`, run `terraprep crop` again with --trust-labels.\n{state}"
        )
