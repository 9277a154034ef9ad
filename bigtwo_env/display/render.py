"""The environments' render modes."""

import warnings

import numpy as np

from bigtwo_env.deals.arrays import Deals
from bigtwo_env.display.rows import Row, game_rows
from bigtwo_env.support.validation import match_name

RENDER_MODES = ("ansi", "human", "rgb_array")
RENDER_METADATA = {"render_modes": list(RENDER_MODES), "render_fps": 2}


def read_render_mode(mode: str | None) -> str | None:
    return None if mode is None else match_name(mode, RENDER_MODES, "render_mode")


def render(mode: str | None, deal: Deals, picked: int = 0, forfeited: bool = False) -> str | np.ndarray | None:
    if mode is None:
        warnings.warn(f"there is nothing to render: set render_mode to one of {', '.join(RENDER_MODES)}", stacklevel=3)
        return None
    rows = game_rows(deal, picked, forfeited)
    if mode == "rgb_array":
        from bigtwo_env.display.picture import draw

        return draw(rows, deal.rules.hand_size + int(deal.tables["spare_card"]))
    text = "\n".join(map(_line, rows))
    if mode == "ansi":
        return text
    print(text, end="\n\n")
    return None


def _line(row: Row) -> str:
    cards = " ".join(f"[{card}]" if card in row.picked else card for card in row.cards) or "-"
    return f"{'>' if row.to_move else ' '} {row.name:<9} {cards}" + (f"  ({row.note})" if row.note else "")
