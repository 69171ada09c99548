"""A result in the formats of other programs."""

from pathlib import Path

from genlace.data import Findings
from genlace.io.exports.brain import write_brainnet, write_maps
from genlace.io.exports.network import EXPORTED, build_graph, write_graphml

__all__ = ["build_graph", "write_exports"]


def write_exports(findings: Findings, folder: Path) -> None:
    """Write GraphML, and BrainNet Viewer files and NIfTI maps if regions have coordinates."""
    if findings.kind in EXPORTED:
        folder.mkdir()
        graph = build_graph(findings)
        write_graphml(graph, folder / "network.graphml")
        write_brainnet(findings, graph, folder)
        write_maps(findings, folder)
