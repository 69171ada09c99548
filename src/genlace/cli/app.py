"""Build each command from the dataclass that declares its options."""

import inspect
from collections.abc import Callable
from dataclasses import MISSING, Field, fields
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

import typer

import genlace
from genlace.cli.session import run_command
from genlace.workflows import COMMANDS, settings_of
from genlace.workflows.settings.coercion import flag, value_type

PANELS = ("Input", "SNPs", "Covariates", "Method", "Annotation", "Run")

_SETTINGS_FILE = typer.Option(
    "--settings",
    metavar="FILE",
    help="Read options from a TOML file, or from the run.json of a result. Typed options win.",
    rich_help_panel="Run",
)
_QUIET = typer.Option("--quiet", help="Print only warnings and errors.", rich_help_panel="Run")


def _parameter(name: str, kind: Any, info: Any, default: Any = None) -> inspect.Parameter:
    keyword = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, keyword, default=default, annotation=Annotated[kind, info])


def _declared_parameter(declared: Field[Any]) -> inspect.Parameter:
    """Every option defaults to None here, which leaves room for a settings file to give it."""
    kind, about = value_type(declared), declared.metadata
    if get_origin(kind) is tuple:
        kind = list[get_args(kind)[0]]  # type: ignore[misc]
    text = about["help"]
    if declared.default is MISSING:
        text += " Required."
    elif kind is not bool and declared.default not in (None, ()):
        text += f" Default: {declared.default}."
    if about["positional"]:
        info = typer.Argument(metavar=about["metavar"], help=text, show_default=False)
    else:
        name = flag(declared)
        info = typer.Option(
            f"{name}/--no-{name[2:]}" if declared.default is True else name,
            metavar=about["metavar"],
            help=text,
            show_default=False,
            rich_help_panel=about["panel"],
        )
    return _parameter(declared.name, kind | None, info)


def _panel_order(declared: Field[Any]) -> int:
    panel = declared.metadata["panel"]
    if declared.metadata["positional"]:
        return -1
    return PANELS.index(panel if panel in PANELS else "Method")


def _command(name: str) -> Callable[..., None]:
    def command(settings: Path | None, quiet: bool, **options: Any) -> None:
        raise typer.Exit(run_command(name, options, settings, quiet=quiet))

    declared = sorted(fields(settings_of(name)), key=_panel_order)
    parameters = [
        *map(_declared_parameter, declared),
        _parameter("settings", Path | None, _SETTINGS_FILE),
        _parameter("quiet", bool, _QUIET, default=False),
    ]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {item.name: item.annotation for item in parameters}
    command.__doc__ = settings_of(name).__doc__
    return command


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"genlace {genlace.__version__}")
        raise typer.Exit


def _genlace(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find which genetic variants go with which brain measures, and say how sure that is."""


def build_app() -> typer.Typer:
    """The whole command line."""
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_genlace)
    for name in COMMANDS:
        app.command(name, no_args_is_help=name != "demo")(_command(name))
    return app


def main() -> None:
    """The ``genlace`` program."""
    build_app()(prog_name="genlace")
