"""Put a result's account into the frame that all kinds share, and write it."""

import base64
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from genlace.plot.files import write_figure
from genlace.report.blocks import Account, Block, Fold, Picture, Scene, Section
from genlace.report.inputs import inputs_section, methods_section, record_section
from genlace.results import Result

_LONG_NAME = 18


def write_report(result: Result, folder: Path) -> Path:
    """Write ``report.html``, one page that needs no other file, and ``figures/`` in ``folder``.

    Returns the path of the page.
    """
    account = _account(result)
    shared = [inputs_section(result), methods_section(account.methods), record_section(result)]
    sections = list(_filled([*account.sections, *shared]))
    blocks = list(_flatten(block for section in sections for block in section.blocks))
    pictures = (block for block in blocks if isinstance(block, Picture))
    images = {picture.name: _draw(picture, folder / "figures") for picture in pictures}
    page = _template().render(
        result=result,
        account=account,
        sections=sections,
        images=images,
        plotly=_plotly() if any(isinstance(block, Scene) for block in blocks) else "",
    )
    path = folder / "report.html"
    path.write_text(page, encoding="utf-8")
    return path


def _account(result: Result) -> Account:
    account: Account = import_module(f"genlace.report.kinds.{result.kind}").account(result)
    return account


def _filled(sections: Iterable[Section]) -> Iterator[Section]:
    for section in sections:
        if blocks := [block for block in section.blocks if block]:
            yield replace(section, blocks=blocks)


def _flatten(blocks: Iterable[Block | None]) -> Iterator[Block]:
    for block in filter(None, blocks):
        yield from _flatten(block.blocks) if isinstance(block, Fold) else [block]


def _draw(picture: Picture, folder: Path) -> str:
    """The figure as an image's address. In an image, no text of the user's can act as markup."""
    folder.mkdir(parents=True, exist_ok=True)
    svg = write_figure(picture.draw, picture.height, folder / picture.name)
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.read_bytes()).decode()}"


def _plotly() -> str:
    from plotly.offline import get_plotlyjs

    return str(get_plotlyjs())


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("genlace.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["breakable"] = _breakable
    environment.filters["options"] = _options
    return environment.get_template("page.html")


def _options(text: str) -> Markup:
    """Set each --option as code, which does not wrap at its dashes."""
    return Markup(re.sub(r"(?<![\w-])--[a-z][a-z-]+", r"<code>\g<0></code>", str(escape(text))))


def _breakable(text: str) -> str:
    """Let a long name wrap at its underscores, or it would push columns off the page."""
    if len(text) < _LONG_NAME or " " in text:
        return text
    return Markup("_<wbr>").join(text.split("_"))
