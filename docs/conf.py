"""The manual as a site, which `make docs` builds with Sphinx. Its source is the repository's own Markdown."""

import re
from typing import Any

project = html_title = "Sellsword"
extensions = ["myst_parser"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "checkpoints/README.md", "docs/*/*.md"]
myst_heading_anchors = 4
smartquotes = False  # It would turn --flags into dashes.
html_theme = "furo"
html_copy_source = html_show_copyright = html_use_index = False


def add_navigation(app: Any, name: str, source: list[str]) -> None:
    """The sidebar follows the README's table, so a page that the table lacks fails the build."""
    if name == root_doc:
        table = source[0].partition("## Documentation")[2]
        for group, links in re.findall(r"^\| \*\*(\w+)\*\*.*?\| (.*) \|$", table, re.MULTILINE):
            pages = "\n".join(re.findall(r"\]\((\S+)\.md\)", links))
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {group}\n{pages}\n```\n"


def setup(app: Any) -> None:
    app.connect("source-read", add_navigation)
