"""A result in the formats of other programs."""

from pathlib import Path

from genlace.data import Findings
from genlace.io.exports.brain import write_brainnet, write_maps
from genlace.io.exports.graphml import write_graphml
from genlace.io.exports.network import EXPORTED, build_graph, network_tables

__all__ = ["build_graph", "write_exports"]


def write_exports(findings: Findings, folder: Path) -> None:
    """Write GraphML, and BrainNet Viewer files and NIfTI maps if regions have coordinates."""
    if findings.kind in EXPORTED:
        folder.mkdir()
        write_graphml(*network_tables(findings), folder / "network.graphml")
        write_brainnet(findings, folder)
        write_maps(findings, folder)
