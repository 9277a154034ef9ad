"""Deals that a file gives, in place of those of a seed."""

import numpy as np

from bigtwo_agents.jobs.notices import notice
from bigtwo_env import BigTwoError, Game, Rules
from bigtwo_env.deals.arrays import Deals
from bigtwo_env.engine.position import joined_positions
from bigtwo_env.files import PathLike, located
from bigtwo_env.reading.records import checked_record, stored_values
from bigtwo_env.rules import untrusted_rules


def read_deals(path: PathLike, rules: Rules | None) -> Deals:
    """Under `rules`, or else under the records' own. A deal that is repeated counts once, or intervals would shrink."""
    deals: dict[object, Deals] = {}
    count, table = 0, rules
    for place, value in stored_values(path):
        with located(f"{path}, {place}"):
            record = checked_record(value, defaults={"rules": (table or Rules()).options(), "plays": []})
            named = rules or untrusted_rules(record["rules"])
            if named != (table := table or named):
                raise BigTwoError("its rules differ from those of the first deal: choose the rules with --rules")
            deal = Game(table, hands=record["hands"], shown=record.get("shown"), leader=record.get("leader")).raw
        deals.setdefault(_from_the_opener(deal), deal)
        count += 1
    if count > len(deals):
        notice(f"a deal that is repeated counts once, so the {count:,} records give {len(deals):,}")
    positions, hands = joined_positions(one.positions for one in deals.values()), [one.hands for one in deals.values()]
    return Deals(deal.book, positions, np.concatenate(hands))


def _from_the_opener(deal: Deals) -> object:
    """The same for a deal whose hands have moved round the table."""
    position, hands = deal.positions[0], deal.hands[0, : deal.rules.players]
    return np.roll(hands, -position["opener"]).tobytes(), bool(position["free_lead"])
