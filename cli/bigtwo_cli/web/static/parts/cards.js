// Draws cards, and names them. A card is two letters, such as "TD".
import { h, svg } from "../support/dom.js";
import { t } from "../support/language.js";

const SUIT_SHAPES = {
  D: "M50 2Q66 29 88 50 66 71 50 98 34 71 12 50 34 29 50 2z",
  C: "M50 4a21 21 0 0 0-15 36 21 21 0 1 0 11 28c-1 12-5 22-13 28h34c-8-6-12-16-13-28a21 21 0 1 0 11-28A21 21 0 0 0 50 4z",
  H: "M50 94C22 64 5 49 5 30 5 16 16 7 28 7c10 0 18 6 22 16C54 13 62 7 72 7c12 0 23 9 23 23 0 19-17 34-45 64z",
  S: "M50 3C34 26 7 40 7 60c0 12 9 19 19 19 8 0 15-4 20-10-1 12-5 21-13 27h34c-8-6-12-15-13-27 5 6 12 10 20 10 10 0 19-7 19-19C93 40 66 26 50 3z",
};
// For each rank: the heights of the pips in the two outer columns, and of those in the middle one.
const PIPS = {
  2: [[], [36, 104]],
  3: [[], [34, 70, 106]],
  4: [[36, 104], []],
  5: [[36, 104], [70]],
  6: [[34, 70, 106], []],
  7: [[34, 70, 106], [52]],
  8: [
    [34, 70, 106],
    [52, 88],
  ],
  9: [[28, 56, 84, 112], [70]],
  T: [
    [28, 56, 84, 112],
    [42, 98],
  ],
};
const HEADWEAR = {
  J: "M40 38q1-10 12-9l10-4-2 7 1 6z",
  Q: "M41 37l-2-9 6 3 5-7 5 7 6-3-2 9z",
  K: "M41 37l-3-13 6 5 2-6 4 5 4-5 2 6 6-5-3 13z",
};
const UPSIDE_DOWN = "rotate(180 50 70)";

export const rankText = (rank) => (rank === "T" ? "10" : rank);
const ink = (suit) => ("DH".includes(suit) ? "red" : "black");

export const cardName = ([rank, suit]) =>
  t("card", { rank: "JQKA".includes(rank) ? t(`rank.${rank}`) : rankText(rank), suit: t(`suit.${suit}`) });
export const playName = (cards) => (cards.length ? cards.map(cardName).join(t("comma")) : t("kind.pass"));

function pip(suit, x, y, size) {
  const transform = `translate(${x} ${y}) scale(${size / 100}) rotate(${y > 70 ? 180 : 0}) translate(-50 -50)`;
  return svg("path", { d: SUIT_SHAPES[suit], transform });
}

function corner([rank, suit], transform) {
  const narrowed = rank === "T" ? { textLength: 25, lengthAdjust: "spacingAndGlyphs" } : {};
  return svg("g", { transform }, svg("text", { x: 16, y: 28, ...narrowed }, rankText(rank)), pip(suit, 16, 43, 20));
}

function courtFigure([rank, suit], transform) {
  return svg(
    "g",
    { transform },
    svg("path", { class: "robe", d: "M31 70q1-14 13-16h12q12 2 13 16z" }),
    svg("path", { class: "gold", d: "M43 54l7 14 7-14z" }),
    svg("path", { d: rank === "Q" ? "M41 36q-6 14-3 21h24q3-7-3-21z" : "M41 36q-4 8-1 14h20q3-6-1-14z" }),
    svg("ellipse", { class: "skin", cx: 50, cy: 44, rx: 7.5, ry: 9.5 }),
    rank === "K" && svg("path", { class: "beard", d: "M43 47q7 3 14 0-1 10-7 12-6-2-7-12z" }),
    svg("path", { class: "features", d: "M46 43h2M52 43h2M48 49q2 1 4 0" }),
    svg("path", { class: "gold", d: HEADWEAR[rank] }),
    svg("g", { class: "badge" }, pip(suit, 38.5, 65, 7), pip(suit, 61.5, 65, 7)),
  );
}

function centre(card) {
  const [rank, suit] = card;
  if (rank === "A") return pip(suit, 50, 70, 46);
  if (rank in HEADWEAR) {
    const frame = svg("rect", { class: "frame", x: 30, y: 18, width: 40, height: 104, rx: 3 });
    return [frame, courtFigure(card), courtFigure(card, UPSIDE_DOWN)];
  }
  const [outer, middle] = PIPS[rank];
  const size = outer.length ? 17 : 24;
  return [
    outer.map((y) => [pip(suit, 38, y, size), pip(suit, 62, y, size)]),
    middle.map((y) => pip(suit, 50, y, size)),
  ];
}

export function cardFace(card) {
  return svg(
    "svg",
    { class: `face ${ink(card[1])}`, viewBox: "0 0 100 140", "aria-hidden": true },
    svg("rect", { class: "paper", x: 0.5, y: 0.5, width: 99, height: 139, rx: 8 }),
    corner(card),
    corner(card, UPSIDE_DOWN),
    centre(card),
  );
}

/** Cards that lie on the table, each partly over the one before. */
export function fan(cards) {
  const faces = cards.map((card) => h("span.card", {}, cardFace(card)));
  return h("span.fan", { role: "img", "aria-label": playName(cards) }, faces);
}

export function suitSign(suit) {
  const shape = svg("path", { d: SUIT_SHAPES[suit] });
  return svg("svg", { class: "sign", viewBox: "0 0 100 100", "aria-hidden": true }, shape);
}

/** Cards in a line of text. No cards are a pass. */
export function chips(cards) {
  if (!cards.length) return h("span.chip.pass", {}, t("kind.pass"));
  const chip = ([rank, suit]) => h(`span.chip.${ink(suit)}`, {}, rankText(rank), suitSign(suit));
  return h("span.chips", { role: "img", "aria-label": playName(cards) }, cards.map(chip));
}

export function suitChip(suit) {
  return h(`span.chip.${ink(suit)}`, { role: "img", "aria-label": t(`suit.${suit}`) }, suitSign(suit));
}
