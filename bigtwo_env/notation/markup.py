"""HTML for Jupyter. Styles are inline, since a notebook has no style sheet of ours."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape

_SIGNS = str.maketrans({"T": "10", "D": "♦", "C": "♣", "H": "♥", "S": "♠"})
_CARD = "display:inline-block;padding:4px 5px;margin:1px;border:1px solid #999;border-radius:4px;background:#fff"
_LEFT = 'style="text-align:left"'


def face(card: str) -> tuple[str, str]:
    """A card as it is printed, and the colour of its ink."""
    return card.translate(_SIGNS), "red" if card.endswith(("D", "H")) else "black"


def cards_html(cards: Iterable[str]) -> str:
    return " ".join(f'<b style="{_CARD};color:{ink}">{escape(text)}</b>' for text, ink in map(face, cards))


def table_html(rows: Iterable[Sequence[str]]) -> str:
    """The cells are HTML already. The first of each row is its heading."""
    lines = (
        f"<th {_LEFT}>{first}</th>" + "".join(f"<td {_LEFT}>{cell}</td>" for cell in rest) for first, *rest in rows
    )
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def sections_html(sections: Mapping[str, Iterable[str]]) -> str:
    return table_html((escape(heading), "<br>".join(map(escape, lines))) for heading, lines in sections.items())
