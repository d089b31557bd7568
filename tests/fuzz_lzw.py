"""Feeds the LZW kernel damaged strips. Usage: NUMBA_BOUNDSCHECK=1 fuzz_lzw.py ROUNDS

An access out of bounds ends it with an IndexError. A strip that the kernel accepts must give what
libtiff gives. It prints how many strips were accepted and refused.
"""

import sys
from collections import Counter

import imagecodecs
import numba
import numpy as np
import pytest
from lzw_samples import compressed, ours, page_of, random_image

from terraprep.geometry.camera import PixelWindow
from terraprep.imagery.gantry import lzw
from terraprep.imagery.gantry.tiff_window import NotBytes


def require_bounds_checks():
    """The kernel's own loads and stores are not Numba's, so show that they are checked too."""
    block, word, data = lzw._copy_block, lzw._word_at, np.zeros(20, np.uint8)
    for overrun in (lambda a: block(a, 0, 5), lambda a: block(a, 5, 0), lambda a: word(a, 13)):
        with pytest.raises(IndexError):
            numba.njit(overrun)(data)


def damage(strip, random):
    at, length = random.integers(len(strip)), random.integers(1, 40)
    match random.integers(5):
        case 0:
            strip[at] ^= 1 << random.integers(8)
        case 1:
            strip[at : at + length] = random.integers(256, size=len(strip[at : at + length]))
        case 2:
            strip[at : at + length] = random.choice([0, 255])
        case 3:
            strip[at:] = np.roll(strip[at:], length)
        case 4:
            strip[-min(length, 3) :] = random.integers(256)


def made_up_strip(random):
    """Codes that no encoder writes: valid ones without end, long chains, and stray commands."""
    bits, free = f"{256:09b}", 258
    chain, stray = random.choice([0, 0.5, 1]), random.choice([0, 0, 0.002])
    for toss, pick in random.random((random.choice([5, 300, 6000]), 2)).tolist():
        width = min(12, free.bit_length())
        code = min(free - 1, 4095) if toss < chain else int(pick * min(free, 4096))
        code = 7 if code in (256, 257) else code
        code = random.choice([256, 257, (1 << width) - 1]) if pick < stray else code
        bits, free = bits + f"{code:0{width}b}", 258 if code == 256 else free + 1
    return np.packbits(np.array(list(bits), np.uint8)).tobytes()


def fuzz_a_file(random, outcomes):
    image = random_image(random)
    sound, window = compressed(image, "libtiff"), PixelWindow(0, 0, image.shape[1], len(image))
    page = page_of(sound)
    for _ in range(10):
        data, row = np.frombuffer(sound, np.uint8).copy(), random.integers(len(image))
        damage(data[page.dataoffsets[row] :][: page.databytecounts[row]], random)
        try:
            pixels = ours(data.tobytes(), window)
        except (ValueError, NotBytes):
            outcomes["refused"] += 1
            continue
        assert np.array_equal(pixels, imagecodecs.tiff_decode(data).reshape(image.shape))
        outcomes["accepted"] += 1


def fuzz_the_arguments(random):
    strip = made_up_strip(random)
    data, samples = strip + bytes(lzw.READ_AHEAD), int(random.choice([1, 9, 5000, 10**6]))
    places = [(0, len(strip)), *random.integers(-20, len(data) + 20, (3, 2)), (2**62, 2**62)]
    for start, size in places:
        first = int(random.integers(samples))
        lzw.decode_rows(
            data,
            *np.array([[start], [size], [0]]),
            row_samples=samples,
            is_float=bool(random.integers(2)),
            first_sample=first,
            into=np.empty((1, samples - first), np.uint8),
        )


if __name__ == "__main__":
    require_bounds_checks()
    outcomes = Counter()
    for seed in range(int(sys.argv[1])):
        fuzz_a_file(np.random.default_rng(seed), outcomes)
        fuzz_the_arguments(np.random.default_rng(seed))
    print(outcomes["accepted"], outcomes["refused"])
