"""A compiled decoder for the archive's frames, in which each row is one LZW strip.

Decoding is most of the cost of a crop, and this is several times as fast as libtiff. It keeps no
table of strings. It notes where in the output each code's string was first written, and copies
from there in blocks of 16 bytes.

Numba checks no index, and the input is untrusted, so every access is kept in bounds by a test
in the code. `tests/test_lzw.py` fuzzes those tests with bounds checks on. Numba is slow to load:
import this module only when there is a strip to decode.
"""

import threading
import zlib
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from terraprep.errors import TerraprepError

Bytes = NDArray[np.uint8]
Integers = NDArray[np.int64]
Function = TypeVar("Function")

READ_AHEAD = 8  # The bytes that must follow a strip, since codes are read eight bytes at a time.

SOUND, CORRUPT, HOLE, NOT_BYTES = range(4)

_CLEAR, _END, _FIRST_STRING = 256, 257, 258
_NARROWEST, _WIDEST = 9, 12  # The bits in a code.
_TABLE_SIZE = 5119  # As in libtiff, which allows for encoders that clear the table late.
_BLOCK = 16
_ROW_START = 256  # The output starts with each byte once, so that single bytes are copied too.

_compiling = threading.Lock()
# An unsigned index saves Numba's test for a negative one, in the innermost loop.
_unsigned: Any = np.uint64
# Numba's decorators, with types.
_compiled: Callable[[Function], Function] = numba.njit
_intrinsic: Callable[[Any], Any] = intrinsic


def decode_rows(
    data: bytes,
    starts: Integers,
    sizes: Integers,
    rows: Integers,
    *,
    row_samples: int,
    is_float: bool,
    first_sample: int,
    into: Bytes,
) -> int:
    """Decodes strips of `data` into the given rows of `into`, and returns SOUND or the fault.

    A strip holds `row_samples` bytes or little-endian floats. Those from `first_sample` on are
    kept, as bytes. The whole strip is decoded all the same, because its length shows damage.
    """
    fits = len(starts) == len(sizes) == len(rows) and ((rows >= 0) & (rows < len(into))).all()
    if not (fits and 0 <= first_sample <= row_samples - into.shape[1] and row_samples < 1 << 28):
        raise ValueError("the window lies outside the image")
    with _compiling:
        kernel = _kernel()
    strips = np.frombuffer(data, np.uint8)
    return kernel(strips, starts, sizes, rows, row_samples, is_float, first_sample, into)


@cache
def _kernel() -> Callable[..., int]:
    """Compiles the decoder, or loads it from Numba's cache."""
    if numba.config.DISABLE_JIT:
        raise TerraprepError("GeoTIFFs are decoded with Numba. Unset NUMBA_DISABLE_JIT.")
    data, integers = types.Array(types.uint8, 1, "C", readonly=True), types.int64[::1]
    numbers = (types.int64, types.boolean, types.int64)
    signature = (data, integers, integers, integers, *numbers, types.uint8[:, ::1])
    # Numba names its cache files after the function. Unlike CPUs that share a home folder and
    # start at once could otherwise write to one file, and then run each other's instructions.
    cpu = binding.get_host_cpu_name() + binding.get_host_cpu_features().flatten()
    _decode_rows.__qualname__ = f"decode_rows_{zlib.crc32(cpu.encode()):08x}"
    try:
        kernel = numba.njit(signature, nogil=True, cache=True)(_decode_rows)
    except Exception:  # No folder can be written, or the cache is full or damaged.
        kernel = numba.njit(signature, nogil=True)(_decode_rows)
    return cast(Callable[..., int], kernel)


def _decode_rows(
    data: Bytes,
    starts: Integers,
    sizes: Integers,
    rows: Integers,
    row_samples: int,
    is_float: bool,
    first_sample: int,
    into: Bytes,
) -> int:
    end = _ROW_START + row_samples * (4 if is_float else 1)
    output = np.empty(end + _BLOCK, np.uint8)
    places, lengths = np.empty(_TABLE_SIZE, np.uint32), np.empty(_TABLE_SIZE, np.uint32)
    for code in range(_TABLE_SIZE):
        places[code], lengths[code] = code, 1
    for byte in range(_ROW_START):
        output[byte] = byte
    lengths[_CLEAR] = lengths[_END] = _BLOCK + 1  # This sends them down the path of rare codes.
    as_bytes = output[_ROW_START + first_sample :]
    as_floats = output[_ROW_START : end - end % 4].view(np.float32)[first_sample:]
    for strip in range(len(starts)):
        start, size, row = starts[strip], sizes[strip], into[rows[strip]]
        if not (0 <= start <= len(data) and 0 <= size <= len(data) - READ_AHEAD - start):
            return CORRUPT
        if _has_hole(data, start, start + size):
            return HOLE
        if not _decode_strip(data, start, start + size, output, end, places, lengths):
            return CORRUPT
        if not is_float:
            for sample in range(len(row)):
                row[sample] = as_bytes[sample]
        elif not _narrow(as_floats, row):
            return NOT_BYTES
    return SOUND


@_compiled
def _decode_strip(
    data: Bytes,
    start: int,
    stop: int,
    output: Bytes,
    end: int,
    places: NDArray[np.uint32],
    lengths: NDArray[np.uint32],
) -> bool:
    """Fills `output` up to `end`, and returns whether the strip held exactly that much."""
    bit, last_bit, written = 8 * start, 8 * stop, _ROW_START
    free, width = _FIRST_STRING, _NARROWEST
    if _code_at(data, bit, width) != _CLEAR:
        return False
    while True:
        # Up to this entry, the codes keep their width and lie within the strip.
        widens_at = 1 << width if width < _WIDEST else _TABLE_SIZE
        limit = min(widens_at, free + (last_bit - bit) // width)
        if free >= limit:
            return False
        while free < limit:
            code = _code_at(data, bit, width)
            bit += width
            place, length = places[_unsigned(code)], lengths[_unsigned(code)]
            if code + 1 < free and length <= _BLOCK:
                _copy_block(output, place, written)
            elif code == _CLEAR:
                free, width = _FIRST_STRING, _NARROWEST
                break
            elif code == _END or code >= free or written + length > end:
                return False
            else:
                for copied in range(0, length, _BLOCK):
                    _copy_block(output, place + copied, written + copied)
                # The newest string ends with its own first byte, which has only now been written.
                output[_unsigned(written + length - 1)] = output[_unsigned(place + length - 1)]
            # The next entry is this string and the byte that will follow it.
            places[_unsigned(free)], lengths[_unsigned(free)] = written, length + 1
            free += 1
            written += length
            if written >= end:
                return written == end and _ends_at(data, bit, last_bit, width, free)
        if free == widens_at and width < _WIDEST:
            width += 1


@_compiled
def _ends_at(data: Bytes, bit: int, last_bit: int, width: int, free: int) -> bool:
    """Returns whether the strip has no more strings. Some encoders omit or mangle the end code."""
    if last_bit - bit <= width + 8:
        return True
    next_width = min(width + 1, _WIDEST) if free == 1 << width else width
    return _CLEAR <= _code_at(data, bit, next_width) <= _END


@_compiled
def _has_hole(data: Bytes, start: int, stop: int) -> bool:
    """Looks for what a broken transfer leaves. No encoder writes eight zero bytes in a row."""
    found = False
    for word in range((stop - start) // 8):
        found |= _word_at(data, start + 8 * word) == 0
    return found


@_compiled
def _narrow(floats: NDArray[np.float32], into: Bytes) -> bool:
    """Converts floats to bytes, and returns whether each was a whole number from 0 to 255."""
    is_exact = True
    for sample in range(len(into)):
        value = floats[sample]
        # The conversion is undefined for NaN, and for numbers out of range.
        byte = np.int32(value if (value >= 0) & (value <= 255) else np.float32(0))
        into[sample] = byte
        is_exact &= np.float32(byte) == value
    return bool(is_exact)


@_compiled
def _code_at(data: Bytes, bit: int, width: int) -> int:
    word = _word_at(data, bit >> 3) << _unsigned(bit & 7)
    return np.int64(word >> _unsigned(64 - width))  # type: ignore[return-value]


@_intrinsic
def _word_at(_: Any, data: Any, index: Any) -> Any:
    """Reads eight bytes as one big-endian number."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, data, values[0], values[1], ir.IntType(64))
        return builder.bswap(builder.load(address, align=1))

    return types.uint64(data, types.int64), generate


@_intrinsic
def _copy_block(_: Any, array: Any, source: Any, target: Any) -> Any:
    """Copies a block within an array, with one load and one store."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        block = ir.IntType(8 * _BLOCK)
        origin, goal = (_address(context, builder, array, values[0], i, block) for i in values[1:])
        builder.store(builder.load(origin, align=1), goal, align=1)

    return types.void(array, types.int64, types.int64), generate


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, item: Any) -> Any:
    """Points to an `item` within an array of bytes, whose bounds NUMBA_BOUNDSCHECK=1 checks."""
    fields = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        for reach in (0, item.width // 8 - 1):
            byte = builder.add(index, index.type(reach))
            cgutils.do_boundscheck(context, builder, byte, fields.nitems)
    return builder.bitcast(builder.gep(fields.data, [index]), item.as_pointer())
