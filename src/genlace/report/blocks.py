"""What a page is made of. The template has one macro for each kind of block."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Caution:
    """Something that changes how the result may be read."""

    title: str
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Terms:
    """Names, each with its value or meaning."""

    entries: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Picture:
    """A figure, which is also written as ``figures/NAME.svg`` and ``.png``."""

    name: str
    title: str
    reading: str
    """How to read it."""
    draw: Callable[[Figure], object]
    height: float
    """In inches. Every figure is as wide as a journal's page."""


@dataclass(frozen=True)
class Scene:
    """A rotatable view of regions in the brain."""

    title: str
    reading: str
    content: dict[str, Any]


class Column(NamedTuple):
    title: str
    meaning: str
    numeric: bool


class Link(NamedTuple):
    text: str
    url: str


@dataclass(frozen=True)
class Table:
    title: str
    reading: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[str | Link]]
    total: int
    """The number of rows before a long table was cut."""
    file: str | None


@dataclass(frozen=True)
class Fold:
    """Detail that stays closed until the reader asks for it."""

    title: str
    blocks: Sequence[Block | None]


type Block = Text | Heading | Caution | Bullets | Terms | Picture | Scene | Table | Fold


@dataclass(frozen=True)
class Section:
    """Blocks under a title. A block that is None is skipped, and so is a section with no other."""

    title: str
    blocks: Sequence[Block | None]


class Fact(NamedTuple):
    """A headline number."""

    value: str
    label: str


@dataclass(frozen=True)
class Account:
    """What one kind of result has to say. The frame adds what all kinds share."""

    title: str
    facts: Sequence[Fact | None] = ()
    cautions: Sequence[Caution | None] = ()
    sections: Sequence[Section] = ()
    methods: list[str] = field(default_factory=list)
    """Paragraphs, which cite the works of `references` by author and year."""
