"""A gantry capture as a scene: the plot below its lens, and the window that shows that plot."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING

from terraprep.dataset.skipped import Skip, printable
from terraprep.errors import TerraprepError
from terraprep.geometry.camera import PixelWindow, Rig
from terraprep.geometry.ground import GantryGround
from terraprep.geometry.layout import Layout
from terraprep.geometry.plot_index import PlotIndex
from terraprep.imagery.gantry import is_raw
from terraprep.imagery.gantry.capture_time import time_of
from terraprep.imagery.gantry.frame import Frame, NotAFrame, Shot
from terraprep.imagery.inputs import Input
from terraprep.imagery.scene import Damaged, Fate, Outcome, Raster, Rejected, Scene, SceneId, View

if TYPE_CHECKING:  # Workers need no field.
    from terraprep.field.plot import Field

REACH_M = 0.25  # Just over half an alley.
MIN_SIDE_PX = 32
_GANTRY_REACH_M = 500


def gantry_layout(field: "Field") -> tuple[Rig, Layout]:
    """Returns the camera, and the plots in the gantry's metres."""
    if (rig := field.site.rig) is None:
        raise TerraprepError(
            "The source has gantry frames, so name the coordinate shift that the map was drawn "
            "with: --shift terra-ref (TERRA-REF's maps, such as Season 8's) or --shift "
            "phytooracle (from Season 10). They differ by 0.34 m, so neither is assumed."
        )
    layout = field.layout.on(GantryGround(rig.georeference))
    if not (apart_m := abs(layout.centres).max(axis=1).min()) < _GANTRY_REACH_M:
        raise TerraprepError(
            f"The frames miss the field: the map lies {apart_m / 1000:,.0f} km from the gantry. "
            "Check --plots and its CRS, and that longitude comes before latitude."
        )
    return rig, layout


@dataclass(frozen=True, slots=True)
class Gantry:
    """The camera and the plots below it, which all the captures of a run share."""

    rig: Rig
    plots: PlotIndex
    selected: frozenset[int]

    @classmethod
    def over(cls, field: "Field", margin_m: float) -> "Gantry":
        rig, layout = gantry_layout(field)
        return cls(rig, PlotIndex(layout, margin_m), frozenset(field.selected))

    def aim(self, frame: Frame, taken: datetime) -> tuple[Shot, Outcome, PixelWindow | None]:
        """Finds a frame's plot and window. Raises `Damaged`, `NotAFrame` or `OSError`."""
        shot = frame.describe(self.rig, taken)
        lowest, highest = self.rig.lens_heights_m
        if not lowest <= shot.lens.height_m <= highest:
            reason = f"it puts the lens {shot.lens.height_m:.1f} m above the ground"
            raise Damaged(frame.path, f"its position is beyond the gantry's travel ({reason})")
        claimants = self.plots.plots_at(shot.lens.position, REACH_M)
        if len(claimants) != 1:
            return shot, Outcome(Fate.SHARED_GROUND if claimants else Fate.OFF_MAP), None
        [plot] = claimants
        if plot not in self.selected:
            return shot, Outcome(Fate.NOT_SELECTED, plot), None
        window = self.plots.window(plot, shot.lens)
        if window is None or min(window.width, window.height) < MIN_SIDE_PX:
            return shot, Outcome(Fate.OUT_OF_VIEW, plot), None
        return shot, Outcome(Fate.CROPPED, plot), window


@dataclass(slots=True)
class Capture(Scene, Input):
    """Every copy of one lens's frame at one moment. The first is the one that is read."""

    is_small = True

    id: SceneId
    image_id: str
    frames: list[Frame]
    gantry: Gantry
    signature: int | None = None
    has_pixels: bool = True

    @property
    def path(self) -> str:
        return self.frames[0].path

    @property
    def name(self) -> str:
        return str(self.id.day)

    @property
    def images(self) -> tuple[str]:
        return (self.image_id,)

    def remainder(self, done: frozenset[str], worst_rank: int) -> "Capture | None":
        if worst_rank:
            return self
        frames = [frame for frame in self.frames if is_raw(frame.path)]
        return replace(self, frames=frames) if frames else None

    def scenes(self, with_pixels: bool) -> Iterator[Scene]:
        yield self

    def next_copy(self) -> "Capture | None":
        return replace(self, frames=self.frames[1:]) if len(self.frames) > 1 else None

    def aim(self) -> tuple[Shot, Outcome, PixelWindow | None]:
        return self.gantry.aim(self.frames[0], time_of(self.id.name))

    def plan(self) -> list[View | Rejected]:
        try:
            shot, outcome, window = self.aim()
        except (Damaged, NotAFrame, OSError) as error:
            return [self._unread(error)]
        if window is None or outcome.plot is None:
            return [Rejected(self.image_id, outcome)]
        view = View(
            self.image_id,
            outcome.plot,
            window,
            rotation=0.0,
            ground_m_per_px=shot.lens.ground_m_per_px,
            taken=time_of(self.id.name),
            flags=["synthetic"] if shot.synthetic else [],
            columns={"camera": self.frames[0].camera, "scan": shot.scan},
        )
        return [view]

    def read(self, views: Sequence[View]) -> Iterator[Raster | Rejected]:
        for view in views:
            try:
                yield Raster(self.frames[0].read(view.window, self.gantry.rig.optics))
            except (Damaged, NotAFrame, OSError) as error:
                yield self._unread(error)

    def _unread(self, error: Damaged | NotAFrame | OSError) -> Rejected:
        if isinstance(error, NotAFrame):
            return Rejected(self.image_id, Outcome(Fate.NOT_A_FRAME))
        frame = self.frames[0]
        frame.root.require_reachable()
        damage = error if isinstance(error, Damaged) else frame.damage(error)
        skip = Skip(printable(damage.path), damage.reason)
        return Rejected(self.image_id, Outcome(Fate.DAMAGED), skip)
