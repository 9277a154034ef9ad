"""A position in words. The frozen prompt for language models holds this text, so its wording must not change."""

from typing import Any


def view_text(view: Any, legal: bool) -> str:
    """Of a `View`, which stands above this module. Only the lines of the legal plays hold nothing but a play."""
    counts = (f"seat {seat} has {count}" for seat, count in enumerate(view.counts))
    turns = [f"seat {seat} {f'played {play}' if play.cards else 'passed'}" for seat, play in view.history]
    lines = [f"You are seat {view.seat}."]
    if view.shown:
        lines.append(f"The spare card was {view.shown}.")
    if view.leader is not None:
        lines.append(f"In this deal seat {view.leader} leads first, with any play, whoever holds the opening card.")
    lines += ["Turns so far:", *turns] if turns else ["Nobody has played yet."]
    lines += [f"Cards left: {', '.join(counts)}.", f"Your hand: {' '.join(view.hand) or 'empty'}"]
    if view.turn is None:
        return "\n".join([*lines, "The deal is over."])
    lines += [f"Seat {seat} has passed, and is out of this trick." for seat, out in enumerate(view.locked) if out]
    mover = "You are" if view.turn == view.seat else f"Seat {view.turn} is"
    if table := view.to_beat:
        owner, kind = view.raw.positions[0]["owner"], table.kind.replace("_", " ")
        lines.append(f"{mover} to move. The play to beat is {table} ({kind}), by seat {owner}.")
    else:
        lines.append(f"{mover} to lead.")
    if legal and view.legal:
        lines += ["Legal plays:", *map(str, view.legal)]
    return "\n".join(lines)
