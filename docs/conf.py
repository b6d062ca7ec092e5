"""Sphinx configuration. The source directory is the repository, so that its links resolve."""

from importlib.metadata import version as get_version
from pathlib import PurePosixPath

import solvdata

project = "solvbench"
author = "The solvbench developers"
release = get_version("solvbench")

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "docs/index"
include_patterns = [
    "*.md",
    "docs/**.md",
    "docs/**.rst",
    "datasets/solvdata/cards/*.md",
    "examples/*/README.md",
]
default_role = "literal"
myst_heading_anchors = 3

autodoc_default_options = {"members": True, "imported-members": True}
autodoc_typehints = "none"  # The docstrings give the types, with shapes and units.
autodoc_preserve_defaults = True
autodoc_inherit_docstrings = False
autodoc_mock_imports = ["keras", "scikeras", "tensorflow"]
napoleon_use_ivar = True
# Two packages have a ConvergenceError, so its bare name in a docstring has no unique link.
# A card's record is TOML between lines of plus signs, which the highlighter rejects.
suppress_warnings = ["ref.python", "misc.highlighting_failure"]

html_theme = "furo"
html_title = f"solvbench {release}"
html_show_copyright = False


def render_card(app, document_name, source):
    """Replace the source of a data set's card, which starts with TOML, by its rendered text."""
    path = PurePosixPath(document_name)
    if path.parent.name == "cards":
        source[0] = solvdata.card(path.name)


def skip_generated_method(app, kind, name, member, skip, options):
    """Omit the metadata-routing methods that scikit-learn adds to every estimator."""
    return True if name.startswith("set_") and name.endswith("_request") else None


def setup(app):
    """Register the event handlers."""
    app.connect("source-read", render_card)
    app.connect("autodoc-skip-member", skip_generated_method)
