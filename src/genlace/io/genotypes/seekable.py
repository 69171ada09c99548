"""Read parts of a file by their place in it, whether it is plain, gzip or blocked gzip."""

import io
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, Self, cast

import numpy as np
from isal import igzip, isal_zlib

from genlace.data import limits
from genlace.errors import InputError
from genlace.io.genotypes.fileset import PerThread
from genlace.io.text import reading
from genlace.numerics.types import Ints

_GZIP = b"\x1f\x8b"
_BGZF_HEADER_BYTES = 18
_BUFFER_BYTES = 1 << 18
_UNPACKING_ERROR = cast("type[Exception]", isal_zlib.IsalError)  # Its stubs call it an instance.


@dataclass(frozen=True, eq=False)
class Seekable:
    """A file whose bytes are addressed as they are once unpacked."""

    path: Path
    kind: str
    """Its format, for messages."""
    gzipped: bool
    blocks: Ints | None
    """Where each BGZF block starts: in the file, and once unpacked."""
    _streams: PerThread = field(default_factory=PerThread)

    @classmethod
    def from_path(cls, path: Path, kind: str) -> Self:
        """Find the blocks of ``path``, without unpacking any."""
        with reading(path, kind), path.open("rb", buffering=0) as file:
            header = file.read(_BGZF_HEADER_BYTES)
            blocks = _find_blocks(file, header) if _is_bgzf(header) else None
        return cls(path.resolve(), kind, header.startswith(_GZIP), blocks)

    def reading(self, *failures: type[Exception]) -> AbstractContextManager[None]:
        """Report a failure to unpack or to parse the file as bad input."""
        return reading(self.path, self.kind, EOFError, _UNPACKING_ERROR, *failures)

    def open(self) -> BinaryIO:
        """A stream from the first byte."""
        stream = igzip.open(self.path) if self.gzipped else io.FileIO(self.path)
        return io.BufferedReader(stream, _BUFFER_BYTES)

    def lines(self) -> Iterator[bytes]:
        """Every line, with its line break."""
        with self.reading(), self.open() as stream:
            while line := stream.readline(limits.LINE_BYTES.most + 1):
                limits.LINE_BYTES.check(len(line), self.path.name)
                yield line

    def read(self, starts: Ints, ends: Ints) -> Iterator[bytes]:
        """The bytes from each start to its end. Plain gzip is quick only if they ascend."""
        spans = zip(starts.tolist(), ends.tolist(), strict=True)
        with self.reading(), self.path.open("rb", buffering=0) as file:
            if self.blocks is not None:
                yield from _from_blocks(file, self.blocks, spans)
                return
            stream = self._streams.get(self.open) if self.gzipped else file
            for start, end in spans:
                stream.seek(start)
                yield stream.read(end - start)


def runs(numbers: Ints) -> tuple[Ints, Ints]:
    """The first of each run of consecutive numbers, and the one after its last.

    >>> runs(np.array([2, 3, 4, 9]))
    (array([2, 9]), array([ 5, 10]))
    """
    breaks = np.diff(numbers) != 1
    return numbers[np.r_[True, breaks]], numbers[np.r_[breaks, True]] + 1


def _is_bgzf(header: bytes) -> bool:
    return header.startswith(_GZIP + b"\x08\x04") and header[12:14] == b"BC"


def _find_blocks(file: io.FileIO, header: bytes) -> Ints:
    """Each block begins with its packed size and ends with its unpacked size."""
    packed, unpacked = [0], [0]
    while _is_bgzf(header):
        packed.append(packed[-1] + int.from_bytes(header[16:18], "little") + 1)
        file.seek(max(packed[-1] - 4, 0))
        size, header = file.read(4), file.read(_BGZF_HEADER_BYTES)
        unpacked.append(unpacked[-1] + int.from_bytes(size, "little"))
    # A whole file ends with an empty block.
    if packed[-1] != file.seek(0, io.SEEK_END) or unpacked[-1] != unpacked[-2]:
        raise InputError(f"{file.name}: it is cut short or damaged. Copy or export it again.")
    return np.array([packed, unpacked])


def _from_blocks(
    file: io.FileIO, blocks: Ints, spans: Iterable[tuple[int, int]]
) -> Iterator[bytes]:
    packed, unpacked = blocks
    origin, content = 0, b""
    for start, end in spans:
        if start < origin or end > origin + len(content):
            first, last = unpacked.searchsorted(start, "right") - 1, unpacked.searchsorted(end)
            file.seek(packed[first])
            origin, content = (
                unpacked[first],
                igzip.decompress(file.read(packed[last] - packed[first])),
            )
        yield content[start - origin : end - origin]
