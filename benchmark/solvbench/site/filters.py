"""Conversion of numbers, plain text and Markdown to the text and HTML of the pages."""

import re
from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup, escape

# A DOI, bare or with a prefix. Its parentheses are balanced, and it doesn't end in punctuation.
_DOI_PATTERN = re.compile(
    r"(?:https?://(?:dx\.)?doi\.org/|\bdoi:|\b)"
    r"(?P<doi>10\.\d{4,9}/(?:[\w./:;-]|\([\w.-]+\))*(?:\w|\([\w.-]+\)))",
    re.ASCII | re.IGNORECASE,
)


def format_number(value: float | None, decimals: int = 2) -> str:
    """Format `value` with `decimals` decimals and a typographic minus, or None as a dash."""
    return "–" if value is None else f"{value:z.{decimals}f}".replace("-", "−")


def format_duration(seconds: float | None) -> str:
    """Format `seconds` in seconds, minutes or hours, or None as a dash."""
    if seconds is None:
        return "–"
    if seconds < 1:
        return "< 1 s"
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.3g} h"


def link_dois(text: str) -> Markup:
    """Escape the plain `text` as HTML, and convert each DOI in it to a link."""
    parts, start_index = [], 0
    for match in _DOI_PATTERN.finditer(text):
        link = Markup('<a href="https://doi.org/{}">{}</a>').format(match["doi"], match[0])
        parts += [escape(text[start_index : match.start()]), link]
        start_index = match.end()
    return Markup().join([*parts, text[start_index:]])


def render_markdown(source: str, inline: bool = False) -> Markup:
    """Render Markdown as HTML, with tables and linked DOIs. Raw HTML is escaped.

    Parameters
    ----------
    source : str
        The Markdown.
    inline : bool
        Render `source` as the content of one paragraph.

    Returns
    -------
    Markup
    """
    return Markup(_MARKDOWN.renderInline(source) if inline else _MARKDOWN.render(source))


def _render_text(_: RendererHTML, tokens: Sequence[Token], index: int, *__: object) -> str:
    is_inside_link = sum(token.nesting for token in tokens[:index] if token.tag == "a") > 0
    return str((escape if is_inside_link else link_dois)(tokens[index].content))


_MARKDOWN = MarkdownIt("js-default")
_MARKDOWN.add_render_rule("text", _render_text)
# The markup of the templates' own tables and commands, which scroll.js and copy.js extend.
_MARKDOWN.add_render_rule(
    "table_open", lambda *_: '<div class="table"><div class="scroll" tabindex="0"><table>'
)
_MARKDOWN.add_render_rule("table_close", lambda *_: "</table></div></div>")
