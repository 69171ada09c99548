"""Write every test of a scan as it arrives: as Parquet, and as GWAS-SSF text."""

import gzip
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet

from genlace.io.tsv import write_tsv

type Append = Callable[[pd.DataFrame], None]

_ROWS_HELD = 300_000
_SEX_CODES = {"X": "23", "Y": "24", "MT": "25"}
_SSF_TEXT = csv.WriteOptions(
    include_header=False, delimiter="\t", quoting_style="none", null_string="#NA"
)


@contextmanager
def parquet_writer(path: Path) -> Iterator[Append]:
    """Give a function that appends a table of pairs as a row group."""
    writers: list[parquet.ParquetWriter] = []

    def append(pairs: pd.DataFrame) -> None:
        table = pa.Table.from_pandas(pairs, preserve_index=False, nthreads=1)
        if not writers:
            repeated = list(pairs.columns[: pairs.columns.get_loc("n") + 1])
            writers.append(parquet.ParquetWriter(path, table.schema, use_dictionary=repeated))
        writers[0].write_table(table)

    try:
        yield append
    finally:
        for writer in writers:
            writer.close()


@contextmanager
def gwas_ssf_writer(folder: Path, measures: Sequence[str]) -> Iterator[Append]:
    """Give a function that appends pairs to one file for each measure."""
    folder.mkdir()
    files = dict(zip(measures, _file_names(measures), strict=True))
    write_tsv(pd.DataFrame(files.items(), columns=["measure", "file"]), folder / "measures.tsv")
    held: list[pd.DataFrame] = []

    def flush() -> None:
        pairs = pd.concat(held, ignore_index=True)
        held.clear()
        table = pa.Table.from_pandas(_as_ssf(pairs), preserve_index=False, nthreads=1)
        for measure, rows in pairs.groupby("measure").indices.items():
            path, text = folder / files[measure], pa.BufferOutputStream()
            if not path.exists():
                text.write("\t".join(table.column_names).encode() + b"\n")
            csv.write_csv(table.take(rows), text, _SSF_TEXT)
            with path.open("ab") as file:  # Gzip members may follow each other.
                file.write(gzip.compress(text.getvalue(), compresslevel=1, mtime=0))

    def append(pairs: pd.DataFrame) -> None:
        held.append(pairs)
        if sum(map(len, held)) >= _ROWS_HELD:
            flush()

    yield append
    if held:
        flush()


def _file_names(measures: Sequence[str]) -> list[str]:
    """Names that are safe, and distinct, on any file system.

    >>> _file_names(["left/hippocampus", "CA1", "ca1"])
    ['left_hippocampus.tsv.gz', 'CA1.tsv.gz', 'ca1~3.tsv.gz']
    """
    taken, names = set(), []
    for number, measure in enumerate(measures, start=1):
        stem = re.sub(r"^[.-]|[^A-Za-z0-9_.-]", "_", measure)[:100]
        stem += f"~{number}" if stem.lower() in taken else ""
        taken.add(stem.lower())
        names.append(f"{stem}.tsv.gz")
    return names


def _as_ssf(pairs: pd.DataFrame) -> pd.DataFrame:
    """The standard's eight mandatory columns in its order, then the ones that it encourages."""

    def fitting(column: str, pattern: str) -> pd.Series:
        return pairs[column].where(pairs[column].str.fullmatch(pattern))

    chromosome = fitting("chromosome", r"[\w.]+").replace(_SEX_CODES)
    position = pairs["position"].astype("Int64").where(pairs["position"] > 0)
    effect, other = (fitting(f"{role}_allele", r"[\w<>*:]+") for role in ("counted", "other"))
    return pd.DataFrame(
        {
            "chromosome": chromosome,
            "base_pair_location": position,
            "effect_allele": effect,
            "other_allele": other,
            "beta": pairs["beta"].astype("float32"),
            "standard_error": pairs["standard_error"].astype("float32"),
            "effect_allele_frequency": pairs["allele_frequency"].astype("float32"),
            "p_value": pairs["p_value"],
            "rsid": fitting("snp", r"rs\d+"),
            "n": pairs["n"],
            "neg_log_10_p_value": pairs["neg_log10_p"].astype("float32"),
            "snp": fitting("snp", r'\w[^\s"]*'),
        }
    )
