"""Putting files together again from what Xet's client sends: xorbs of chunks, and a shard."""

import hashlib
import struct

import imagecodecs
import numpy as np

RECORD = struct.Struct("<32s4I")  # A hash and four numbers: a shard is made of these.
END = b"\xff" * 32
HAS_CHECKS, HAS_SHA256 = 1 << 31, 1 << 30


def files_of_shard(shard, xorbs):
    """Returns each file's bytes by their SHA-256."""
    records, files = RECORD.iter_unpack(shard[RECORD.size :]), {}
    while (header := next(records))[0] != END:
        _, flags, count, *_ = header
        terms = [next(records) for _ in range(count)]
        for _ in range(count * bool(flags & HAS_CHECKS) + bool(flags & HAS_SHA256)):
            next(records)
        data = b"".join(
            b"".join(list(chunks(xorbs[hex_of(xorb)]))[first:stop])
            for xorb, _, _, first, stop in terms
        )
        files[hashlib.sha256(data).hexdigest()] = data
    return files


def hex_of(digest):
    return "".join(f"{word:016x}" for word in struct.unpack("<4Q", digest))


def chunks(xorb):
    at = 0
    while at < len(xorb) and xorb[at] == 0:  # A footer may follow the chunks.
        size, scheme = int.from_bytes(xorb[at + 1 : at + 4], "little"), xorb[at + 4]
        data, at = xorb[at + 8 : at + 8 + size], at + 8 + size
        data = imagecodecs.lz4f_decode(data) if scheme else data
        if scheme == 2:  # The bytes were dealt into four groups before they were compressed.
            order = np.argsort(np.arange(len(data)) % 4, kind="stable")
            data = np.frombuffer(data, np.uint8)[np.argsort(order)].tobytes()
        yield bytes(data)
