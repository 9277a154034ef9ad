from contextlib import suppress
from itertools import repeat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bigtwo_env import NotationError, Play, Rules
from bigtwo_env.notation import read_cards
from oracle import DECK

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
SUITS = {
    "D": ["D", "d", "♦", "♢", "♦️", "階磚", "方塊", "方块", "Ｄ", "diamonds"],
    "C": ["C", "c", "♣", "♧", "♣️", "梅花", "草花", "ｃ"],
    "H": ["H", "h", "♥", "♡", "❤️", "紅心", "红桃", "紅桃", "Hearts"],
    "S": ["S", "s", "♠", "♤", "♠️", "葵扇", "黑桃", "spades"],
}


@pytest.mark.parametrize(
    ("text", "cards"),
    [
        ("3d 3H", "3D 3H"),
        ("10s,th", "TS TH"),
        ("１０Ｄ，Ｊｃ", "TD JC"),
        ("D3 4H", "3D 4H"),
        ("紅心35679", "3H 5H 6H 7H 9H"),
        ("紅心 3 5 6 7 10", "3H 5H 6H 7H TH"),
        ("黑桃10JQ 方块2", "TS JS QS 2D"),
        ("♠️🔟 3️⃣♦️", "TS 3D"),
        ("🃃🂡🂽", "3D AS QH"),
        ("Ace of spades, king of clubs.", "AS KC"),
        ("['3D', '3H']", "3D 3H"),
        ("\ufeff 3D\t3H\r\n", "3D 3H"),
        ("0D [♦9] [♠0]", "TD 9D TS"),
        ("♠890JQ", "8S 9S TS JS QS"),
        ("three of diamonds, ten of spades and Two of Hearts", "3D TS 2H"),
        ("3_of_diamonds 6_DIAMONDS ThreeOfClubs 4-of-hearts sevenspades", "3D 6D 3C 4H 7S"),
        ("{3D, 3C}", "3D 3C"),
        ("黑桃二 方块三 梅花十 紅心老K", "2S 3D TC KH"),
        ("♠3-7", "3S 4S 5S 6S 7S"),
        ("9D ♥ 10 – A", "9D TH JH QH KH AH"),
        ("♠7..3", "3S 4S 5S 6S 7S"),
        ("♠A-5", "AS 2S 3S 4S 5S"),
        ("♠3-7-9-J-K", "3S 7S 9S JS KS"),
        ("3S-7S 4D-9C", "3S 7S 4D 9C"),
        ("S-3 S-7", "3S 7S"),
        ("♠3-4", "3S 4S"),
        ("♠(3, 5) ♥[4][6]", "3S 5S 4H 6H"),
        ("♠ AKQ ♥ 10 95", "AS KS QS TH 9H 5H"),
        ("[('3', 'D'), ('3', 'C')]", "3D 3C"),
        *((word, "") for word in ("[]", "-", "—", "( )", "'-'", "skip", "passes", "{Pass}", "要不起")),
        (["d3", "10♠"], "3D TS"),
        (Play(("3D",), "single"), "3D"),
        *((word, "") for word in ("pass", " PASS ", "ｐａｓｓ", "過", "过", "p", (), Play((), "pass"))),
    ],
)
def test_cards_are_read_as_typed(text, cards):
    assert read_cards(text) == tuple(cards.split())


@seeded
@given(
    st.lists(st.sampled_from(DECK), min_size=1, max_size=26, unique=True),
    st.sampled_from(["", " ", ",", ", ", "，", "、", "\u3000"]),
    st.booleans(),
    st.randoms(use_true_random=False),
)
def test_any_mix_of_spellings_gives_the_cards(cards, separator, suit_first, rng):
    def spell(card):
        rank = rng.choice([card[0], card[0].lower(), card[0].replace("T", "10"), chr(ord(card[0]) + 0xFEE0)])
        suit = rng.choice(SUITS[card[1]])
        return suit + rank if suit_first else rank + suit

    assert read_cards(separator.join(map(spell, cards))) == tuple(cards)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("3D d3", "3D is repeated"),
        ("紅心335", "3H is repeated"),
        ("D34H", "ambiguous"),
        ("3♠-7♠", "just 3S and 7S, or all the cards from 3S to 7S"),
        ("♠3-9", "just 3S and 9S, or all the cards from 3S to 9S"),
        ("♠K (3)", "3 in .* has no suit"),
        ("[♠K] [3]", "3 in .* has no suit"),
        ("♦3 4 5♠ 6 7", "ambiguous"),
        ("♠3 4 of hearts 5", "ambiguous"),
        ("S4 K5", "K5 in .* has no suit"),
        ("S4 S5 5K", "5K in .* has no suit"),
        ("kings", "'KINGS' in .* neither"),
        ("3's", "neither"),
        ("S03", "'03' in .* neither"),
        ("黑桃十三", "'十三' in .* neither"),
        ("\udcb9\udcfd", "UTF-8"),
        ("3D pass", "a pass stands alone"),
        ("3D 4", "4 in .* has no suit"),
        ("♠", "has no rank"),
        ("1D", "'1' in .* neither a rank nor a suit"),
        ("\ufffd\ufffd3", "save the text as UTF-8"),
        (" ", "no cards"),
        (None, "is not cards"),
        ([3, 4], "is not cards"),
        pytest.param("3D " * 1000, "limited to 1,000 characters", id="long"),
        (repeat("3D"), "limited to 1,000 characters"),
    ],
)
def test_a_refusal_names_the_cause(text, cause):
    with pytest.raises(NotationError, match=cause):
        Rules().kind(text)


@seeded
@given(st.text() | st.text("3456TJ102DCHSdp♠紅心過 ,") | st.binary() | st.lists(st.text() | st.integers()))
def test_any_input_gives_cards_or_a_notation_error(text):
    with suppress(NotationError):
        cards = read_cards(text)
        assert len(set(cards) & set(DECK)) == len(cards)
