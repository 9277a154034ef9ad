"""A rule set in plain words."""

from bigtwo_env.notation import RANKS
from bigtwo_env.rules.options import RuleOptions
from bigtwo_env.rules.playbook import playbook
from bigtwo_env.rules.ranking import BOMBS, kinds_in_order, suited_run_kind
from bigtwo_env.rules.straights import runs_of, spelled_in_order

_SUIT_NAMES = {"D": "diamonds", "C": "clubs", "H": "hearts", "S": "spades"}
_OPENINGS = {"include": "must contain that card", "single": "must be that card alone", "free": "may be anything"}
_COMPARED_BY = {
    "single": "by rank, then suit",
    "pair": "by the higher card",
    "triple": "by rank",
    "two_pair": "by the highest card",
    "four": "four of a kind alone, by rank; it beats any two pair",
    "straight": "by the run, then the suit of its deciding card",
    "full_house": "by the rank of the three",
    "quads": "four of a kind and any fifth card, by the rank of the four",
}
_FLUSHES = {
    "suit": "by suit, then the highest card",
    "top-card": "by the highest card",
    "all-ranks": "by ranks from the highest down, then suit",
}
_STRAIGHT_FLUSHES = {"run": "by the run, then suit", "suit": "by suit, then the run"}
_HONG_KONG = "A loser's penalty is 1 per card with up to 7 left, 2 with 8 or 9, 3 with 10 to 12, and 4 with more."
_PENALTIES = {
    "cards": "A loser's penalty is 1 for each card left.",
    "hong-kong": _HONG_KONG,
    "pagat": "A loser's penalty is 1 per card with up to 9 left, 2 with 10 to 12, and 3 with more.",
    "mainland": _HONG_KONG,
    "taiwan": "A loser's penalty is 1 for each card left.",
    "win": "Each loser's penalty is 1.",
}
_DOUBLINGS = {
    "mainland": " It doubles if 8 or more cards are left and the {two} is among them.",
    "taiwan": " It doubles {own_step}for each 2 held, for holding four of a kind and for holding a run in one suit. It"
    " doubles again if the winner went out with quads, a straight flush or the dragon, and again if that last play was"
    " compared by a 2.",
}
_SETTLEMENTS = {
    "winner": "Each loser pays its penalty to the winner.",
    "pairwise": "Every two seats settle the difference of their penalties; the winner's is 0.",
}
_PLACES = {4: "+3, +1, -1, -3", 3: "+2, 0, -2", 2: "+1, -1"}


def explain(rules: RuleOptions) -> dict[str, list[str]]:
    """Sentences, under their headings."""
    return {
        "Cards": _cards(rules),
        "Plays": _plays(rules),
        "What beats what": _orders(rules),
        "Turns": _turns(rules),
        "Scores": _scores(rules),
    }


def _cards(rules: RuleOptions) -> list[str]:
    lines = [f"{rules.players} players, with a hand of {rules.hand_size} each."]
    if playbook(rules).tables["spare_card"]:
        lines.append("The spare card is shown to all, and goes to the seat that leads.")
    elif left := 52 - rules.players * rules.hand_size:
        lines.append(f"The rest of the deck, {left} of 52, stays hidden.")
    return [*lines, f"Ranks: {_rising(list(RANKS))}", f"Suits: {_rising([_SUIT_NAMES[suit] for suit in rules.suits])}"]


def _plays(rules: RuleOptions) -> list[str]:
    ways = _COMPARED_BY | {
        "flush": _FLUSHES[rules.flushes],
        "straight_flush": _STRAIGHT_FLUSHES[rules.straight_flushes],
    }
    lines = [f"{_name(kind)}: {ways[kind]}" for kind in kinds_in_order(rules)]
    if rules.dragon:
        lines.append("dragon: a whole hand of 13 cards, one of each rank, by the highest card")
    return lines


def _orders(rules: RuleOptions) -> list[str]:
    lines = ["An answer has as many cards as the play on the table, and is higher."]
    fives = [kind for kind in kinds_in_order(rules) if kind in rules.five_card_plays]
    bombs = [kind for kind in fives if rules.bombs and kind in BOMBS]
    if fives and rules.same_kind:
        lines.append(f"A five-card play is answered only by its own kind{', or a bomb' if bombs else ''}.")
    elif fives:
        lines.append(f"Five-card plays: {_rising(fives)}")
    if bombs := bombs + ["dragon"] * rules.dragon:
        lines.append(f"Bombs may be played on any play, and only a higher bomb answers one: {_rising(bombs)}")
    lines += _runs(rules)
    if rules.supreme_two:
        lines.append(f"A straight, flush or straight flush with the 2{rules.suits[-1]} beats all others of its kind.")
    return lines


def _runs(rules: RuleOptions) -> list[str]:
    runs = runs_of(rules.straights)
    if not runs:
        return ["No five cards count as a run."]
    exceptions = [f"the {run[-1]} in {spelled_in_order(run)}" for run in runs if run != spelled_in_order(run)]
    lines = [
        f"Runs: {_rising([spelled_in_order(run) for run in runs])}",
        f"A run's deciding card is its last{', but ' + ' and '.join(exceptions) if exceptions else ''}.",
    ]
    if (suited := suited_run_kind(rules)) in ("straight", "flush"):
        lines.append(f"A run in one suit counts as a {suited}.")
    return lines


def _turns(rules: RuleOptions) -> list[str]:
    card = "the lowest card dealt"
    if rules.opening_card != "lowest":
        card = f"the {rules.opening_card} (or, if nobody has it, {card})"
    lines = [
        f"The holder of {card} leads. The first play {_OPENINGS[rules.opening]}.",
        "A leader may not pass. Each later seat answers or passes.",
        "A seat that passes is out until the trick ends."
        if rules.pass_locks
        else "A seat that passes may answer a later play.",
        "When all others have passed, the seat that played last leads the next trick.",
    ]
    if rules.last_card != "free":
        duty = "must play it on a single that it beats" if rules.last_card == "highest" else "may still pass"
        lines.append(
            f"When the next seat holds one card, the only single you may play is your highest card. You {duty}."
        )
    return lines


def _scores(rules: RuleOptions) -> list[str]:
    if rules.scoring == "places":
        return [
            "Play continues until only one seat holds cards.",
            f"Scores, in order of going out: {_PLACES[rules.players]}",
        ]
    return ["The first seat to play all its cards wins.", _penalty(rules), _SETTLEMENTS[rules.settlement]]


def _penalty(rules: RuleOptions) -> str:
    doublings, two = _DOUBLINGS.get(rules.scoring, ""), "2" + rules.suits[-1]
    if rules.twos_double and rules.scoring != "taiwan":
        doublings += " It doubles for each 2 held."
    if not rules.penalty_steps:
        return _PENALTIES[rules.scoring] + doublings.format(two=two, own_step="for 10 or more cards, ")
    (_, lowest), *steps = ({1: 1} | dict(rules.penalty_steps)).items()
    higher = "".join(f", or {rate} per card with {cards} or more left" for cards, rate in steps)
    return f"A loser's penalty is {lowest} per card{higher}." + doublings.format(two=two, own_step="")


def _name(kind: str) -> str:
    return kind.replace("_", " ")


def _rising(names: list[str]) -> str:
    return " < ".join(map(_name, names))
