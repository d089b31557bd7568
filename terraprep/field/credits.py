"""What a cropped dataset owes to others, and warns its users of."""

CITATIONS = [
    "LeBauer et al. (2020). TERRA-REF's public-domain release of Seasons 4 and 6. Dryad. "
    "doi:10.5061/dryad.4b8gtht99",
    "Ren et al. (2021). Multi-resolution Outlier Pooling for Sorghum Classification.",
]
_SOWN = (
    "Labels say what was sown, by the planting records. "
    "A plot that was sown wrongly is labelled wrongly."
)
_CROPS = [
    "Leaves that hang over from a neighbouring plot can show.",
    "Poor exposure is flagged, not dropped.",
]
LIMITS = [
    _SOWN,
    "Frames of one plot a second apart are near copies, so a random split of these images would "
    "overstate accuracy.",
    "One field and one season, with mostly one plot a class in each split: a model can learn a "
    "plot's soil and light as well as its plants.",
    *_CROPS,
]
OWN_FIELD_LIMITS = [
    _SOWN,
    "Images of one plot are much alike, so a random split of them would overstate accuracy.",
    "One field: a model can learn a plot's soil and light as well as its plants.",
    *_CROPS,
]
