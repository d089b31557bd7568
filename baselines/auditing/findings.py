"""Putting a ranking into words: what suspects resemble, which were swapped, and what is unknown."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import product

from baselines.auditing.ranking import WEAK_AGREEMENT, Comparison, Ranking
from baselines.auditing.sample import Sample
from terraprep.dataset import in_brief, spread
from terraprep.dataset.audit import Suspect

_DATES_SHOWN = 3
_MIXED_AGREEMENT = 0.6


def swaps(sample: Sample, flagged: list[Comparison]) -> dict[str, Comparison]:
    """Returns swap partners by name: plots that look like each other's class, if unambiguous."""
    sizes, crossings = sample.class_sizes(), defaultdict(list)
    for each in flagged:
        crossings[each.unit.label, each.lookalike.label].append(each)
    partners = {}
    for (label, other), ones in crossings.items():
        others = crossings.get((other, label), [])
        # With two replicates, a swap makes all four plots suspect.
        if len(ones) == len(others) == 1 or sizes[label] == sizes[other] == 2:
            for one, partner in product(ones, others):
                if one.lookalike is not partner.unit and partner.lookalike is not one.unit:
                    partners[one.unit.name] = partner
    return partners


def suspects(sample: Sample, ranking: Ranking) -> Iterator[Suspect]:
    flagged, sizes = ranking.flagged(), sample.class_sizes()
    partners = swaps(sample, flagged)
    for place, each in enumerate(ranking.comparisons):
        partner = partners.get(each.unit.name)
        is_flagged = place < len(flagged)
        unflagged = f"Not flagged. The nearest other class is {each.lookalike.label}."
        yield Suspect(
            name=each.unit.name,
            label=each.unit.label,
            score=round(each.score, 4),
            is_flagged=is_flagged,
            resembles=each.lookalike.label,
            replicate=each.replicate.name,
            lookalike=each.lookalike.name,
            swapped_with=partner.unit.name if partner else None,
            verdict=_verdict(each, partner, sizes, sample.noun) if is_flagged else unflagged,
            pictures=_pictures(each),
        )


def notes(sample: Sample, ranking: Ranking) -> Iterator[str]:
    """Yields the sentences that sum up the audit and its limits."""
    noun, compared, flagged = sample.noun, len(ranking.comparisons), ranking.flagged()
    yield (
        f"Flagged: {len(flagged):,} of {compared:,} {noun}s. {ranking.agreeing:,} look most like "
        "their own class. A flag is a reason to look, and no label is changed."
    )
    if ranking.agreement < _MIXED_AGREEMENT:
        yield (
            "So few agree that either the images hardly tell these classes apart, or many labels "
            "are wrong, as from a shifted or reversed map. Look at the first suspects, and at "
            "`terraprep overlay`."
        )
    if ranking.agreement < WEAK_AGREEMENT:
        yield f"No {noun} is flagged: the audit can neither find errors nor rule them out."
    if sample.refined_by:
        yield f"Replicates are the {noun}s with the same label and {sample.refined_by}."
    if 2 in sample.class_sizes().values():
        yield (
            f"Where a class has only two {noun}s, the audit cannot know which of them is wrong: "
            "both are suspect."
        )
    ranked = {each.unit.name for each in ranking.comparisons}
    if alone := [unit.name for unit in sample.units if unit.name not in ranked]:
        yield (
            f"Not compared, for want of a replicate on a like date: {len(alone):,} {noun}s "
            f"({in_brief(alone)})."
        )


def _verdict(each: Comparison, partner: Comparison | None, sizes: Counter[str], noun: str) -> str:
    label, other = each.unit.label, each.lookalike.label
    text = f"Labelled {label}, and looks more like {other}."
    if partner and sizes[label] == sizes[other] == 2:
        return f"{text} Either it was swapped with {partner.unit.name}, or their replicates were."
    if partner:
        return f"{text} It seems to be swapped with {partner.unit.name}."
    if sizes[label] == 2:
        return f"{text} The wrong {noun} may be its only replicate, {each.replicate.name}."
    return text


def _pictures(each: Comparison) -> list[list[str | None]]:
    """Returns rows of image ids to show: the suspect, its replicate and its lookalike."""
    units = each.unit, each.replicate, each.lookalike
    shown = {p: sum(p in unit.images for unit in units) for p in each.unit.images}
    periods = spread([p for p in shown if shown[p] == max(shown.values())], _DATES_SHOWN)
    return [
        [next((row["image_id"] for row in u.images.get(period, [])[n:]), None) for u in units]
        for period in periods
        for n in range(min(len(each.unit.images[period]), _DATES_SHOWN // len(periods)))
    ]
