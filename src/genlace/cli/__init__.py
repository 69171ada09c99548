"""The command line: options in, one workflow call, messages out."""

from genlace.cli.app import main

__all__ = ["main"]
