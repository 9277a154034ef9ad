"""Draws the table. Suits are shapes and the letters are Pillow's own, so no font need be installed."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bigtwo_env.display.rows import Row

_FELT, _DARK_FELT, _GOLD, _CHALK, _PAPER = "#1d6b47", "#144d33", "#ffd75e", "#f2f2ea", "#ffffff"
_INKS = {"D": "#c81e28", "C": "#16161a", "H": "#c81e28", "S": "#16161a"}
_CARD_WIDTH, _CARD_HEIGHT, _PITCH, _ROW_HEIGHT, _LEFT, _LIFT = 44, 64, 48, 96, 144, 12
_FINE = 4  # Cards are drawn this much larger and then shrunk, which smooths their edges.

# In a unit square: discs as (x, y, radius), and polygons.
_STEM = [(0.5, 0.5), (0.64, 1.0), (0.36, 1.0)]
_DISCS = {
    "D": [],
    "C": [(0.5, 0.24, 0.23), (0.24, 0.6, 0.23), (0.76, 0.6, 0.23), (0.5, 0.52, 0.12)],
    "H": [(0.27, 0.3, 0.26), (0.73, 0.3, 0.26)],
    "S": [(0.27, 0.6, 0.23), (0.73, 0.6, 0.23)],
}
_POLYGONS = {
    "D": [[(0.5, 0.0), (0.9, 0.5), (0.5, 1.0), (0.1, 0.5)]],
    "C": [_STEM],
    "H": [[(0.06, 0.46), (0.5, 0.3), (0.94, 0.46), (0.5, 1.0)]],
    "S": [[(0.5, 0.0), (0.91, 0.45), (0.5, 0.64), (0.09, 0.45)], _STEM],
}


def draw(rows: Sequence[Row], most_cards: int) -> np.ndarray:
    """RGB. The size depends on the rules alone, and divides by 16 as video encoders like."""
    image = Image.new("RGB", (_LEFT + _PITCH * max(most_cards, 13) + 16, _ROW_HEIGHT * len(rows)), _FELT)
    ImageDraw.Draw(image).rectangle((0, 0, image.width, _ROW_HEIGHT - 1), _DARK_FELT)
    for place, row in enumerate(rows):
        _draw_row(image, row, place * _ROW_HEIGHT, wide_note=place == 0)
    return np.array(image)


def _draw_row(image: Image.Image, row: Row, top: int, wide_note: bool) -> None:
    pen, ink = ImageDraw.Draw(image), _GOLD if row.to_move else _CHALK
    if row.to_move:
        pen.rounded_rectangle((4, top + 2, image.width - 5, top + _ROW_HEIGHT - 3), 8, outline=_GOLD, width=2)
    pen.text((16, top + 22), row.name, ink, _font(20))
    note = row.note.replace(" by ", "\nby ").replace(", ", "\n") if wide_note else row.note
    pen.multiline_text((16, top + 47), note, ink, _font(13 if wide_note else 16), spacing=1)
    for place, card in enumerate(row.cards):
        face = _face(card, card in row.picked)
        image.paste(face, (_LEFT + _PITCH * place, top + 19 - _LIFT * (card in row.picked)), face)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


@cache
def _face(card: str, picked: bool) -> Image.Image:
    rank, suit = card[0].replace("T", "10"), card[1]
    width, height = _CARD_WIDTH * _FINE, _CARD_HEIGHT * _FINE
    face = Image.new("RGBA", (width, height))
    pen = ImageDraw.Draw(face)
    pen.rounded_rectangle((0, 0, width - 1, height - 1), 5 * _FINE, _GOLD if picked else _PAPER)
    pen.text((width / 2, 17 * _FINE), rank, _INKS[suit], _font(24 * _FINE), anchor="mm", stroke_width=2)
    _draw_suit(pen, suit, 10 * _FINE, 34 * _FINE, 24 * _FINE)
    return face.resize((_CARD_WIDTH, _CARD_HEIGHT), Image.Resampling.LANCZOS)


def _draw_suit(pen: ImageDraw.ImageDraw, suit: str, left: int, top: int, size: int) -> None:
    def at(x: float, y: float) -> tuple[float, float]:
        return left + size * x, top + size * y

    for x, y, radius in _DISCS[suit]:
        pen.ellipse([at(x - radius, y - radius), at(x + radius, y + radius)], _INKS[suit])
    for corners in _POLYGONS[suit]:
        pen.polygon([at(x, y) for x, y in corners], _INKS[suit])
