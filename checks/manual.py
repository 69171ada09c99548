"""Build the manual, and run the examples of the quickstart and the guides.

A page's ``bash`` and ``python`` blocks run in order, in one empty folder. Its Python blocks share
their variables. Blocks marked ``console`` or ``py`` are only shown. The pages that use the demo's
folder run after the quickstart, in its folder.
"""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from markdown_it import MarkdownIt

from checks.running import passes

DOCS = Path(__file__).resolve().parents[1] / "docs"
QUICKSTART = DOCS / "quickstart.md"
BUILD = [sys.executable, "-m", "sphinx", "--fail-on-warning", "--fresh-env", "--quiet"]


def steps_of(page):
    """Python statements that run a page's examples. Tracebacks give the page's line numbers."""
    steps = []
    for block in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if block.type != "fence" or block.info not in ("bash", "python"):
            continue
        code = "\n" * (block.map[0] + 1) + block.content
        if block.info == "bash":
            steps.append(f"check_call({['bash', '-euo', 'pipefail', '-c', code, str(page)]!r})")
        else:
            steps.append(f"exec(compile({code!r}, {str(page)!r}, 'exec'))")
    return steps


def scripts_for(pages):
    """The steps to run in each empty folder, by the names of their pages."""
    steps = {page: steps_of(page) for page in pages}
    after_demo = [page for page in pages if "genlace-demo" in "".join(steps[page])]
    groups = [[page] for page in pages if steps[page] and page not in after_demo]
    if after_demo:
        groups.insert(0, list(dict.fromkeys([QUICKSTART, *after_demo])))
    return {
        ", ".join(page.stem for page in group): [step for page in group for step in steps_of(page)]
        for group in groups
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=Path, help="run these pages, and build nothing")
    parser.add_argument("--build-only", action="store_true", help="run no examples")
    parser.add_argument("--jobs", type=int, default=os.process_cpu_count(), help="pages at a time")
    options = parser.parse_args()

    commands = {} if options.pages else {"docs/_build": [*BUILD, DOCS, DOCS / "_build"]}
    pages = [page.resolve() for page in options.pages]
    pages = pages or [QUICKSTART, *sorted(DOCS.glob("guides/*.md"))]
    for name, steps in scripts_for([] if options.build_only else pages).items():
        script = "\n".join(["from subprocess import check_call", *steps])
        commands[name] = [sys.executable, "-c", script]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, "MPLBACKEND": "Agg"}
    with ThreadPoolExecutor(options.jobs) as pool:
        outcomes = list(
            pool.map(lambda name: passes(name, [commands[name]], environment), commands)
        )
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()
