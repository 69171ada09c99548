"""Find files, read their text, and report what goes wrong as bad input."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
from charset_normalizer import from_bytes

from genlace.data import limits
from genlace.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_COMPRESSIONS = {".gz": "gzip", ".bgz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_CHUNK_BYTES = 1 << 22


def as_paths(paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]]) -> list[Path]:
    """One path or several, as a list."""
    return [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def require_file(path: Path, role: str = "") -> None:
    """Refuse a path that is no file. ``role`` says why it is needed."""
    if path.is_dir():
        raise InputError(f"{path}: it is a folder. Give one of the files in it.")
    if not path.exists():
        raise InputError(f"{path}: there is no such file. {role or 'Check the path.'}")


@contextmanager
def reading(path: Path, kind: str, *failures: type[Exception]) -> Iterator[None]:
    """Report a library's failure to read ``path`` as bad input."""
    require_file(path)
    caught: tuple[type[Exception], ...] = (OSError, *failures)
    try:
        yield
    except InputError:
        raise
    except PermissionError:
        raise InputError(f"{path}: you may not read it. Check its permissions.") from None
    except caught as error:
        raise InputError(
            f"{path}: it cannot be read as {kind} ({str(error).strip().rstrip('.')}). "
            "It may be cut short or misnamed: copy or export it again."
        ) from None


def format_suffix(path: Path) -> str:
    """The extension that tells a file's format, under any that tells its compression.

    >>> format_suffix(Path("chr1.dose.VCF.gz"))
    '.vcf'
    """
    return (Path(path.stem) if path.suffix.lower() in _COMPRESSIONS else path).suffix.lower()


def _unpacked(path: Path) -> pa.NativeFile:
    return pa.input_stream(path, _COMPRESSIONS.get(path.suffix.lower()))


def stream_text(path: Path) -> Iterator[tuple[int, str]]:
    """A program's UTF-8 output in pieces of whole lines, each with the number of its first."""
    first_line = 1
    with (
        reading(path, "text"),
        io.TextIOWrapper(_unpacked(path), "utf-8-sig", errors="replace") as file,
    ):
        while piece := file.read(_CHUNK_BYTES):
            rest = file.readline(limits.LINE_BYTES.most + 1)
            limits.LINE_BYTES.check(len(rest), str(path))
            yield first_line, piece + rest
            first_line += piece.count("\n") + 1


def read_text(path: Path) -> str:
    """A whole file as text, unpacked if it is compressed."""
    content, unbroken = bytearray(), 0
    with reading(path, "text"), _unpacked(path) as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            content += chunk
            unbroken = 0 if b"\n" in chunk or b"\r" in chunk else unbroken + len(chunk)
            limits.TEXT_BYTES.check(len(content), str(path))
            limits.LINE_BYTES.check(unbroken, str(path))
    # With no sample to judge as prose, a byte-order mark decides, and then valid UTF-8 wins.
    readings = from_bytes(
        content, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )
    text = str(readings.best() or "")
    if "\0" in text or (content and not text):
        raise InputError(f"{path}: it is not text. Unpack it, or save it as CSV in UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
