// The scores after a deal, and the match's score sheet.
import { h } from "../support/dom.js";
import { signed, t } from "../support/language.js";
import { chips } from "./cards.js";

/** Penalties are written as players write them, without a sign. */
export const tallied = ({ tally }, points) => (tally === "penalties" ? String(points) : signed(points));

export const dealWinner = (scores) => scores.indexOf(Math.max(...scores));

export function verdict(state, names) {
  const won = (seats, key) => {
    const name = seats.map((seat) => names[seat]).join(t("comma"));
    if (seats.length > 1) return t("ending.shared", { name });
    return t(seats[0] === state.seat ? `ending.you_${key}` : `ending.${key}`, { name });
  };
  const deal = won([dealWinner(state.ending.scores)], "deal");
  return state.match_over && state.deal > 1 ? deal + t("space") + won(state.winners, "match") : deal;
}

/** `columns` has a cell for each seat, under each heading's key. */
export function scoreTable(names, ownSeat, columns) {
  const headings = Object.keys(columns).map((key) => h("th", { scope: "col" }, t(`ending.${key}`)));
  const row = (name, seat) =>
    h(
      seat === ownSeat ? "tr.own" : "tr",
      {},
      h("th", { scope: "row" }, name),
      Object.values(columns).map((cells) => h("td", {}, cells[seat])),
    );
  return h("table.outcome", {}, h("tr", {}, h("td"), headings), names.map(row));
}

export const cardsLeft = (hands) => hands.map((hand) => hand.length > 0 && chips(hand));

export function ending(state, names, nextButton) {
  const columns = {
    left: cardsLeft(state.ending.hands),
    [state.tally]: state.sheet.at(-1).map((points) => tallied(state, points)),
    total: state.totals.map((points) => tallied(state, points)),
  };
  return h(
    "section.ending.panel",
    {},
    h("h1", {}, verdict(state, names)),
    scoreTable(names, state.seat, columns),
    h(
      "div.actions",
      {},
      h("a.button", { id: "review", href: `#/review/${state.id}/${state.deal}` }, t("ending.review")),
      state.match_over ? h("a.button.primary", { id: "next", href: "#/" }, t("ending.new_table")) : nextButton,
    ),
  );
}

/** A line for each of the first `deals` deals, which leads to its review. */
export function scoreSheet(state, names, deals) {
  const line = (points, place) =>
    h(
      "tr",
      {},
      h("td", {}, h("a", { href: `#/review/${state.id}/${place + 1}` }, t("ending.review_n", { n: place + 1 }))),
      points.map((own) => h("td", {}, tallied(state, own))),
    );
  const headings = names.map((name) => h("th", { scope: "col" }, name));
  return h("table.sheet", {}, h("tr", {}, h("td"), headings), state.sheet.slice(0, deals).map(line));
}
