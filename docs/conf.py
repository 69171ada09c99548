"""Sphinx's settings. ``python -m checks.manual`` builds the manual and runs its examples."""

import sys
from pathlib import Path

import genlace

sys.path.append(str(Path(__file__).parent))

project = "genlace"
release = genlace.__version__
html_title = f"genlace {release}"
html_theme = "furo"
html_show_copyright = False
html_copy_source = False

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "reference_pages"]
exclude_patterns = ["_build"]
myst_heading_anchors = 3
# Typographic dashes would turn --option into something that cannot be pasted.
smartquotes = False
default_role = "code"

autodoc_typehints = "none"
autodoc_member_order = "bysource"
napoleon_use_ivar = True
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"
# scikit-learn adds these to every estimator, with links into its own manual.
autodoc_default_options = {
    "exclude-members": "set_fit_request, set_score_request, set_transform_request"
}
