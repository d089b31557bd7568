"""Estimating from patches of imagery how far a map's plots lie from the plants.

The patches are laid over each other, wrapping round at the plots' pitch. A plot's true middle is
where their green is mirror-symmetric, with bare ground half a pitch away.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from terraprep.geometry.ground import Points
from terraprep.geometry.lattice import Lattice
from terraprep.imagery.pictures import Patch

BINS = 256
_POINTS = 4 * BINS
_LEAST_PATCHES = 4
_NEAR_LENS_M = 0.5
_LEANS = np.linspace(0.6, 1, 21)
_LEAST_GREEN = 0.02
_MOST_GREEN_BETWEEN = 0.8  # Of the green in the rows.
_LEAST_SYMMETRY = 0.6
_RESAMPLES = 100
_WIDEST_ERROR_M = 0.15


@dataclass(frozen=True, slots=True)
class Finding:
    """The shift that was found on one axis. If there is none, `doubt` says why."""

    profile: Points  # The share of green in each bin, from half a pitch before the map's middle.
    shift_m: float | None = None
    error_m: float = 0.0
    spacing_m: float = 0.0  # Of the rows, or of the alleys.
    doubt: str = ""


def with_best_lean(patches: Sequence[Patch], pitch: Points) -> list[Patch]:
    """Returns one day's patches with the lean at which their rows and alleys best coincide."""
    greens = [_green_profiles(patch) for patch in patches]
    return max(
        ([replace(patch, lean=float(lean)) for patch in patches] for lean in _LEANS),
        key=lambda leaning: sum(_fold(leaning, greens, axis, pitch[axis])[2] for axis in (0, 1)),
    )


def estimate(patches: Sequence[Patch], lattice: Lattice) -> list[Finding]:
    """Returns the finding across the plots, and then the finding along them."""
    greens = [_green_profiles(patch) for patch in patches]
    return [
        _find(*_fold(patches, greens, axis, pitch_m)[:2], pitch_m, lattice.reach[axis])
        for axis, pitch_m in enumerate(lattice.pitch)
    ]


def ground_positions(patch: Patch, axis: int, count: int) -> tuple[Points, Points]:
    """Returns where `count` even steps through a patch lie on the ground, and their weights."""
    away = ((np.arange(count) + 0.5) / count - 0.5) * patch.extent[axis]
    trust = np.exp(-((away / _NEAR_LENS_M) ** 2) / 2) if patch.is_perspective else np.ones(count)
    return patch.middle[axis] + away * patch.lean, trust


def to_bins(metres: Points, pitch_m: float, bins: int = BINS) -> np.ndarray:
    """Returns the bin of each distance from a plot's middle, wrapping round at the pitch."""
    return np.asarray(np.floor((metres / pitch_m + 0.5) * bins).astype(int) % bins)


def _green_profiles(patch: Patch) -> list[Points]:
    red, green, blue = np.moveaxis(patch.rgb.astype(np.float32), -1, 0)
    # Excess green, as a share of the light so that shade does not count.
    cover = (((2 * green - red - blue) / (red + green + blue + 15) - 0.03) / 0.12).clip(0, 1)
    along = cover.mean(axis=1)
    across = np.average(cover, axis=0, weights=along + 1e-6)  # An alley says nothing of the rows.
    steps = (np.arange(_POINTS) + 0.5) / _POINTS
    return [np.interp(steps, (np.arange(len(x)) + 0.5) / len(x), x) for x in (across, along)]


def _fold(
    patches: Sequence[Patch], greens: list[list[Points]], axis: int, pitch_m: float
) -> tuple[Points, Points, float]:
    """Returns each patch's weighted green and weight by bin, and the variance share explained."""
    sums, weights = np.zeros((2, len(patches), BINS))
    squares = 0.0
    for number, (patch, lines) in enumerate(zip(patches, greens, strict=True)):
        metres, trust = ground_positions(patch, axis, _POINTS)
        bins = to_bins(metres, pitch_m)
        sums[number] = np.bincount(bins, trust * lines[axis], BINS)
        weights[number] = np.bincount(bins, trust, BINS)
        squares += float(trust @ lines[axis] ** 2)
    flat = sums.sum() ** 2 / (weights.sum() + 1e-9)
    explained = (sums.sum(axis=0) ** 2 / (weights.sum(axis=0) + 1e-9)).sum()
    return sums, weights, (explained - flat) / (squares - flat + 1e-3 * weights.sum() + 1e-9)


def _find(sums: Points, weights: Points, pitch_m: float, reach_m: float) -> Finding:
    if len(sums) < _LEAST_PATCHES:
        return Finding(np.zeros(BINS), doubt="too few plots are in view")
    profile = _profile(sums.sum(axis=0), weights.sum(axis=0))
    if profile.max() < _LEAST_GREEN:
        return Finding(profile, doubt="there is too little green")
    if np.mean(weights.sum(axis=0) > 0) < 0.9:
        return Finding(profile, doubt="the frames show only part of a plot")
    if profile.min() > _MOST_GREEN_BETWEEN * profile.max():
        doubt = "the canopy is closed" if profile.mean() > 0.5 else "no bare strip shows"
        return Finding(profile, doubt=doubt)
    middle = _middle(profile)
    # The error is how far the middle moves when the patches are resampled.
    chances = np.full(len(sums), 1 / len(sums))
    counts = np.random.default_rng(0).multinomial(len(sums), chances, _RESAMPLES)
    spacing = 1 / (1 + np.abs(np.fft.rfft(profile))[1:].argmax())
    again = np.array([_middle(_profile(count @ sums, count @ weights)) for count in counts])
    errors = np.abs((again - middle + spacing / 2) % spacing - spacing / 2)
    error_m = float(np.quantile(np.nan_to_num(errors, nan=1), 0.9) * pitch_m)
    if error_m > min(_WIDEST_ERROR_M, spacing * pitch_m / 6):
        return Finding(profile, doubt="the plots do not agree on where the bare ground is")
    if abs(middle * pitch_m) > reach_m:
        doubt = "the green lies between the map's plots, as with grassed alleys or a map far off"
        return Finding(profile, doubt=doubt)
    return Finding(profile, middle * pitch_m, error_m, spacing * pitch_m)


def _profile(sums: Points, weights: Points) -> Points:
    seen = np.flatnonzero(weights)
    filled = np.interp(np.arange(BINS), seen, sums[seen] / weights[seen], period=BINS)
    smoothing = np.exp(-((np.fft.rfftfreq(BINS) * 2 * np.pi * 2) ** 2) / 2)
    return np.fft.irfft(np.fft.rfft(filled) * smoothing)


def _middle(profile: Points) -> float:
    """Returns the nearest true middle, in pitches from the map's, or NaN if there is none."""
    waves = np.fft.rfft(profile - profile.mean())
    fine = 4 * BINS
    # A profile convolved with itself peaks at twice each place about which it is symmetric.
    symmetry = np.fft.irfft(waves**2, fine) * fine / BINS / (profile.var() * BINS + 1e-12)
    is_peak = (symmetry >= np.roll(symmetry, 1)) & (symmetry > np.roll(symmetry, -1))
    peaks = np.flatnonzero(is_peak & (symmetry > _LEAST_SYMMETRY)) / fine / 2 + 0.5 / BINS
    middles = np.concatenate([peaks, peaks - 0.5])
    between = (profile[to_bins(middles + 0.5, 1)] - profile.min()) / (np.ptp(profile) + 1e-12)
    bare = middles[between < min(0.5, between.min(initial=1) + 0.3)]
    return float(bare[np.abs(bare).argmin()]) if len(bare) else np.nan
