"""What is known of a field before any option is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, Any, ClassVar

from terraprep.errors import TerraprepError
from terraprep.field.labelling import mapped_field
from terraprep.field.plot import Field
from terraprep.geometry.camera import Rig
from terraprep.geometry.layout import Layout

if TYPE_CHECKING:
    from terraprep.recipe.options import Options

LABEL_LIMIT = (
    "Labels say what was sown, by the planting records. "
    "A plot that was sown wrongly is labelled wrongly."
)
CROP_LIMITS = (
    "Leaves that hang over from a neighbouring plot can show.",
    "Poor exposure is flagged, not dropped.",
)


@dataclass(frozen=True, kw_only=True)
class Site:
    """A user's own field, of which nothing is built in. `Season` overrides what a season knows."""

    name: str = "plots"
    licence: str | None = None
    sown: date | None = None  # Outside `sown` and `ends`, other crops grew in the same plots.
    ends: date | None = None
    map_crs: str | None = None  # The one that the plots were drawn in, if it is not on WGS 84.
    shift: str | None = None
    rig: Rig | None = None  # Without it, the field takes no gantry frames.
    archive_days: Mapping[str, int] = field(default_factory=dict)  # Published captures by date.

    takes_mosaics: ClassVar[bool] = True
    no_days_error: ClassVar[type[TerraprepError]] = TerraprepError  # For imagery of other days.
    citations: ClassVar[tuple[str, ...]] = ()
    limits: ClassVar[tuple[str, ...]] = (
        LABEL_LIMIT,
        "Images of one plot are much alike, so a random split of them would overstate accuracy.",
        "One field: a model can learn a plot's soil and light as well as its plants.",
        *CROP_LIMITS,
    )

    @property
    def default_source(self) -> str:
        return ""

    def layout(self) -> Layout | None:
        """Returns the built-in map, if there is one."""
        return None

    def field_for(self, options: "Options") -> tuple[Field, list[str]]:
        """Returns the plots with the labels and the split that the options ask for, and notes."""
        if options.plots is None:
            raise TerraprepError("Name the field: give --season, --plots or --manifest.")
        if not options.given.get("label"):
            raise TerraprepError("--plots needs --label: the column that holds each plot's class.")
        return mapped_field(options.plots, self, options)

    def completed(self, options: "Options") -> tuple["Options", list[str]]:
        """Returns the options with what is built in, and notes on any that had to change."""
        return options.changed(shift=self.shift), []

    def constants(self) -> dict[str, Any]:
        """Returns the built-in figures that decide the pixels, as `dataset.json` records them."""
        return {"rig": self.rig, "grid": None, "map_crs": self.map_crs}

    def introduction(self, options: "Options", labelled: str, synthetic: bool) -> str:
        """Returns the card's first paragraph, less its opening words."""
        return f" in a field trial, {labelled}."

    def no_imagery(self, places: str, detail: str) -> TerraprepError:
        """Returns the error for a source with no imagery at all."""
        return TerraprepError(
            f"No mosaics or frames under {places}{detail}. Give --source a georeferenced RGB "
            "image, or a folder of them."
        )
