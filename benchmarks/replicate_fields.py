"""Fields for measuring the replicate check: simulated designs and soils, and planted mistakes."""

import numpy as np
import shapely

from terraprep.field.design import Design
from terraprep.field.plot import Field, Plot
from terraprep.field.site import Site
from terraprep.geometry.coordinates import LonLat
from terraprep.geometry.ground import LocalGround
from terraprep.geometry.layout import Layout

PITCH_M = (1.5, 5.0)
FIGURES = 6


def field_of(labels, layout: Layout) -> Field:
    names = [None if label is None else str(label) for label in np.ravel(labels)]
    plots = [Plot(str(number), None, None, name, name) for number, name in enumerate(names)]
    return Field(plots, layout, (), Design("name", None, None, {}), Site())


def layout_of(corners, turn: float = 0.0) -> Layout:
    """Returns plots of 1.2 by 4 m at these corners, turned anticlockwise by `turn` degrees."""
    x, y = np.reshape(corners, (-1, 2)).T
    cos, sin = np.cos(np.radians(turn)), np.sin(np.radians(turn))
    boxes = shapely.box(x, y, x + 1.2, y + 4)
    turned = shapely.transform(boxes, lambda points: points @ [[cos, sin], [-sin, cos]])
    return Layout(LocalGround(LonLat(0, 0)), turned)


def corners_of(shape) -> np.ndarray:
    """Returns a table of corners, with its ranges from the south and its columns from the west."""
    return np.stack(np.indices(shape)[::-1], axis=-1) * PITCH_M


def _reversed(table, first: int):
    table = table.copy()
    table[first::2] = table[first::2, ::-1]
    return table


# How each mistake changes a table of labels, and words that the check must then use.
MISNUMBERINGS = {
    "Serpentine ranges": (lambda t: _reversed(t, 1), "range, starting with the second"),
    "Serpentine ranges, other side": (lambda t: _reversed(t, 0), "range, starting with the first"),
    "Serpentine columns": (lambda t: _reversed(t.T, 1).T, "column, starting with the second"),
    "Serpentine columns, other end": (
        lambda t: _reversed(t.T, 0).T,
        "column, starting with the first",
    ),
    "Columns flipped": (np.fliplr, "in every range"),
    "Ranges flipped": (np.flipud, "order of the ranges"),
    "Half turn": (np.flip, "both the ranges and the columns"),
    "Sown by column, mapped by range": (lambda t: t.T.reshape(t.shape), "lay them out"),
    "Sown by range, mapped by column": (lambda t: t.reshape(t.shape[::-1]).T, "lay them out"),
}


def _replicates(shape, random, shuffled):
    """Complete blocks, one after another along the ranges. Only the `shuffled` are randomised."""
    count, blocks = shape[0] * shape[1], random.integers(2, 5)
    entries = np.tile(np.arange(-(-count // blocks)), (blocks, 1))
    entries[shuffled] = random.permuted(entries[shuffled], axis=1)
    return entries.ravel()[:count].reshape(shape)


def _patches(shape, random, size, classes):
    ranges, columns = np.indices(shape)
    patch = ranges // size[0] * -(-shape[1] // size[1]) + columns // size[1]
    return random.permutation(patch.max() + 1)[patch] % classes


def _cyclic(shape, random):
    ranges, columns = np.indices(shape)
    return (columns + random.integers(1, 4) * ranges) % random.choice([2, 3, 4, 6, shape[1]])


def _strips(shape, random):
    width = random.integers(1, 4)
    size = (shape[0], width) if random.random() < 0.5 else (width, shape[1])
    return _patches(shape, random, size, random.integers(2, 5))


DESIGNS = {
    "Randomised blocks": lambda shape, random: _replicates(shape, random, np.s_[:]),
    "First replicate in order": lambda shape, random: _replicates(shape, random, np.s_[1:]),
    "Every replicate in order": lambda shape, random: _replicates(shape, random, np.s_[:0]),
    "2 to 5 classes, at random": lambda s, r: _patches(s, r, (1, 1), r.integers(2, 6)),
    "Treatments in blocks": lambda s, r: _patches(s, r, r.integers(2, 6, 2), r.integers(2, 5)),
    "Treatments in strips": _strips,
    "Cyclic or Latin square": _cyclic,
    "A polygon for each row": lambda s, r: _patches(s, r, (1, 2), max(2, s[0] * s[1] // 5)),
}


def _gradient(shape, random):
    y, x = np.indices(shape) / np.reshape(shape, (2, 1, 1)) - 0.5
    return np.stack([a * x + b * y for a, b in random.normal(size=(FIGURES, 2))], axis=-1)


def _curved(shape, random):
    y, x = np.indices(shape) / np.reshape(shape, (2, 1, 1)) - random.random((2, 1, 1))
    terms = np.stack([x * y, np.hypot(x, y), np.tanh(8 * (x + random.normal() * y))], axis=-1)
    return terms @ random.normal(size=(3, FIGURES))


def _smooth(shape, random):
    down, across = (
        np.exp(-(((np.arange(n)[:, None] - np.arange(-8, n + 8)) / random.uniform(1, 5)) ** 2))
        for n in shape
    )
    noise = random.normal(size=(FIGURES, down.shape[1], across.shape[1]))
    return np.moveaxis(down @ noise @ across.T, 0, -1)


def _unrecorded(shape, random):
    """Another treatment, in blocks with sharp edges, that the book does not mention."""
    return random.normal(size=(4, FIGURES))[_patches(shape, random, random.integers(2, 6, 2), 4)]


SOILS = {
    "Even": lambda shape, random: random.normal(size=(*shape, FIGURES)),
    "Linear": _gradient,
    "Curved": _curved,
    "Patches": _smooth,
    "Blocks": _unrecorded,
}


def simulated_flights(labels, random, signal=1.0, soil="Even", trend=0.0, flights=2) -> list:
    """Returns figures with these deviations of genotype and soil, beside each plot's own of 1."""
    ground = SOILS[soil](labels.shape, random)
    lasting = trend * ground / np.maximum(ground.std(axis=(0, 1)), 1e-6)
    lasting += signal * random.normal(size=(labels.max() + 1, FIGURES))[labels]
    lasting += 0.7 * random.normal(size=lasting.shape)
    # Real figures repeat each other, so each is a mixture.
    mixture = random.normal(size=(FIGURES, FIGURES)) * 0.6 ** np.arange(FIGURES)[:, None]
    return [
        (lasting + 0.7 * random.normal(size=lasting.shape)).reshape(-1, FIGURES) @ mixture
        for _ in range(flights)
    ]


def correct_field(design: str, soil: str, random: np.random.Generator) -> tuple[Field, list]:
    """Returns a rightly labelled field of up to 400 plots, and its flights. A quarter are tiny."""
    is_tiny = random.random() < 0.25
    shape = tuple(random.integers((2, 3), (5, 7)) if is_tiny else random.integers((2, 6), 21))
    labels = DESIGNS[design](shape, random)
    signal, trend = random.choice([0, 0, 0.3, 1, 5]), random.choice([1, 3, 10])
    flights = simulated_flights(labels, random, signal, soil, trend, random.integers(1, 4))
    some = random.random(labels.size) < 0.1
    mapped = np.ones(labels.size, bool)
    match random.integers(8):
        case 0:  # Some plots failed, and all those look alike.
            for flight in flights:
                flight[some] += 5 * flight.std(axis=0)
        case 1:  # Each flight shows a part of the field.
            part = np.arange(labels.size) * len(flights) // labels.size
            for number, flight in enumerate(flights):
                flight[(part != number) | some] = np.nan
        case 2:
            mapped = ~some
    layout = layout_of(corners_of(shape).reshape(-1, 2)[mapped], random.uniform(0, 360))
    return field_of(labels.ravel()[mapped], layout), [flight[mapped] for flight in flights]
