"""A Sphinx extension that writes the reference from the code, so that it cannot go stale."""

import inspect
from dataclasses import MISSING, fields
from importlib import import_module
from itertools import groupby
from typing import Literal, get_args, get_origin

from sphinx.util.docutils import SphinxDirective

from genlace.cli.app import PANELS
from genlace.workflows import COMMANDS, settings_of
from genlace.workflows.settings.coercion import flag, value_type


class CommandReference(SphinxDirective):
    """A section for each command, with a table of its options."""

    def run(self):
        text = "\n\n".join(map(describe_command, COMMANDS))
        return self.parse_text_to_nodes(text, allow_section_headings=True)


class PythonReference(SphinxDirective):
    """Every public function and class of one module."""

    required_arguments = 1

    def run(self):
        return self.parse_text_to_nodes(describe_module(import_module(self.arguments[0])))


def describe_command(command):
    settings = settings_of(command)
    declared = sorted(
        fields(settings), key=lambda item: (_panel(item), item.default is not MISSING)
    )
    arguments = [flag(item) for item in declared if item.metadata["positional"]]
    parts = [
        f"## genlace {command}",
        f"```text\n{' '.join(['genlace', command, *arguments, '[OPTIONS]'])}\n```",
        inspect.cleandoc(settings.__doc__),
    ]
    for (_, panel), items in groupby(declared, key=_panel):
        rows = (f"| `{_spelling(item)}` | {_meaning(item)} |" for item in items)
        parts.append("\n".join([f"| {panel} | |", "|---|---|", *rows]))
    return "\n\n".join(parts)


def describe_module(module):
    lines = ["```{eval-rst}"]
    for name in sorted(module.__all__, key=str.lower):
        member = getattr(module, name)
        if inspect.isclass(member):
            lines += [f".. autoclass:: {module.__name__}.{name}", "   :members:", ""]
        elif callable(member):
            lines += [f".. autofunction:: {module.__name__}.{name}", ""]
    return "\n".join([*lines, "```"])


def _panel(item):
    if item.metadata["positional"]:
        return -1, "Argument"
    panel = item.metadata["panel"] if item.metadata["panel"] in PANELS else "Method"
    return PANELS.index(panel), panel


def _spelling(item):
    name, kind = flag(item), value_type(item)
    if item.metadata["positional"]:
        return name
    if kind is bool:
        return f"--no-{name[2:]}" if item.default else name
    return f"{name} {item.metadata['metavar'] or 'CHOICE'}"


def _meaning(item):
    about, kind = item.metadata, value_type(item)
    sentences = [about["help"].replace("|", r"\|").replace("*", r"\*")]
    if kind is bool and item.default:
        sentences.insert(0, "Turns this off:")
    if get_origin(kind) is Literal:
        sentences.append(f"Choices: {', '.join(f'`{choice}`' for choice in get_args(kind))}.")
    if about["high"] is not None:
        sentences.append(f"At most {about['high']:,}.")
    if item.default is MISSING:
        sentences.append("Required.")
    elif kind is not bool and item.default not in (None, ()):
        sentences.append(f"Default: `{item.default}`.")
    return " ".join(sentences)


def setup(app):
    app.add_directive("command-reference", CommandReference)
    app.add_directive("python-reference", PythonReference)
    return {"parallel_read_safe": True}
