"""GraphML, written a column at a time. networkx takes half a minute for a large scan's links."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa

_TYPES = {"b": "boolean", "i": "long", "u": "long", "f": "double"}
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
_ENTITIES |= {space: f"&#{ord(space)};" for space in "\t\n\r"}
_NOT_IN_XML = "[\x00-\x08\x0b\x0c\x0e-\x1f]"


def write_graphml(nodes: pd.DataFrame, edges: pd.DataFrame, path: Path) -> None:
    """Write nodes that have an ``id``, and edges that have a ``source`` and a ``target``.

    Every other column becomes an attribute. A missing value is left out.
    """
    parts = ("node", nodes, ["id"]), ("edge", edges, ["source", "target"])
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        *(line for tag, table, ends in parts for line in _keys(tag, table.drop(columns=ends))),
        '<graph edgedefault="undirected">',
        *(line for part in parts for line in _elements(*part)),
        "</graph>",
        "</graphml>\n",
    ]
    path.write_text("\n".join(lines), encoding="utf-8")


def _keys(tag: str, attributes: pd.DataFrame) -> Iterator[str]:
    for name, dtype in attributes.dtypes.items():
        kind = _TYPES.get(dtype.kind, "string")
        yield f'<key id="{tag}_{name}" for="{tag}" attr.name="{name}" attr.type="{kind}"/>'


def _elements(tag: str, table: pd.DataFrame, ends: list[str]) -> list[str]:
    cells = [f' {name}="' + _text(table[name]) + '"' for name in ends]
    cells[-1] += ">"
    for name, column in table.drop(columns=ends).items():
        text = _text(column)
        cells.append((f'<data key="{tag}_{name}">' + text + "</data>").where(text != "", ""))
    rows = zip(*(column.tolist() for column in cells), strict=True)
    return [f"<{tag}{''.join(row)}</{tag}>" for row in rows]


def _text(column: pd.Series) -> pd.Series:
    text = pd.Series(pa.array(column, from_pandas=True).cast(pa.string()), dtype="str").fillna("")
    if column.dtype.kind in _TYPES:
        return text.str.replace("inf", "Infinity")
    for character, entity in _ENTITIES.items():
        text = text.str.replace(character, entity)
    return text.str.replace(_NOT_IN_XML, "\N{REPLACEMENT CHARACTER}", regex=True)
