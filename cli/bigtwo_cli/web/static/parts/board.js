// The felt: the other seats, and the trick. It draws a frame, which is the table after some turn.
import { fill, h } from "../support/dom.js";
import { t } from "../support/language.js";
import { chips, fan, playName } from "./cards.js";

// Play goes anticlockwise, so the next seat is on the right.
const PLACES = { 2: ["top"], 3: ["right", "left"], 4: ["right", "top", "left"] };
const EARLIER_PLAYS = 2;
const NAME_END = 2;

export class Board {
  element = h("div.board");

  /** `seat` sits at the bottom. `hands`, if given, are shown face up. */
  draw(frame, { seat, names, totals, hands }) {
    const players = frame.counts.length;
    const seats = PLACES[players].map((place, steps) => {
      const other = (seat + steps + 1) % players;
      return seatPlate(frame, other, place, names[other], totals?.[other], hands?.[other]);
    });
    this.element.dataset.players = players;
    fill(this.element, seats, trick(frame, names));
  }
}

function seatPlate(frame, seat, place, name, total, hand) {
  const count = frame.counts[seat];
  return h(
    `section.seat.${place}${frame.turn === seat ? ".moving" : ""}`,
    { "aria-label": name },
    h("h2", {}, nameTag(name), total && h("span.total", { title: t("table.total") }, total)),
    hand?.length ? h("div.open-hand", {}, chips(hand)) : backs(count),
    h("p.marks", {}, h("span.count", {}, t("table.cards", { n: count })), marks(frame, seat)),
  );
}

/** A long name loses its middle, since its end often tells it from the others. */
export function nameTag(name) {
  const letters = [...name];
  const parts = [letters.slice(0, -NAME_END), letters.slice(-NAME_END)].map((part) => h("span", {}, part.join("")));
  return h("span.name", { title: name }, parts);
}

function backs(count) {
  const cards = Array.from({ length: count }, () => h("span.back"));
  return h("div.backs", { "aria-hidden": true, "--count": Math.max(count, 1) }, cards);
}

export function marks(frame, seat) {
  return [
    frame.counts[seat] === 1 && h("span.mark.last", {}, t("table.one_card")),
    frame.turn === seat && h("span.mark.next", {}, t("table.to_play")),
    frame.passed[seat] && frame.turn !== seat && h("span.mark.passed", {}, t("table.passed")),
    frame.spare[seat].length > 0 && h("span.spare", {}, t("table.spare"), chips(frame.spare[seat])),
  ];
}

function trick(frame, names) {
  const plays = frame.trick.filter((turn) => turn.cards.length);
  const top = plays.at(-1);
  if (!top) return h("div.trick", {}, h("p.caption", {}, t("table.no_plays")));
  const isNew = top === frame.trick.at(-1);
  const isWon = frame.leading && frame.turn !== null;
  const caption = t(isWon ? "table.won_trick" : "table.on_top", { name: names[top.seat], kind: t(`kind.${top.kind}`) });
  return h(
    `div.trick${isWon ? ".won" : ""}`,
    {},
    h(
      "div.earlier",
      {},
      plays.slice(-1 - EARLIER_PLAYS, -1).map((turn) => chips(turn.cards)),
    ),
    h(`div.on-top${isNew ? ".new" : ""}`, {}, fan(top.cards)),
    h("p.caption", {}, caption),
  );
}

export function turnText({ seat, cards, kind }, names) {
  const values = { name: names[seat], kind: t(`kind.${kind}`), cards: playName(cards) };
  return t(cards.length ? "table.plays" : "table.passes", values);
}
