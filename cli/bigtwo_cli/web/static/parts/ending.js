// The scores after a deal, and what can follow it.
import { h } from "../support/dom.js";
import { signed, t } from "../support/language.js";
import { chips } from "./cards.js";

const best = (points) => points.flatMap((own, seat) => (own === Math.max(...points) ? [seat] : []));

function winners(points, { seat }, names, key) {
  const seats = best(points);
  const name = seats.map((winner) => names[winner]).join(t("comma"));
  return t(seats.length === 1 && seats[0] === seat ? `ending.you_${key}` : `ending.${key}`, { name });
}

export function verdict(state, names) {
  const deal = winners(state.ending.scores, state, names, "deal");
  return state.match_over && state.deal > 1 ? deal + t("space") + winners(state.totals, state, names, "match") : deal;
}

export function ending(state, names, nextButton) {
  const { scores, hands } = state.ending;
  const heading = (key) => h("th", { scope: "col" }, t(`ending.${key}`));
  const row = (name, seat) =>
    h(
      seat === state.seat ? "tr.own" : "tr",
      {},
      h("th", { scope: "row" }, name),
      h("td.left", {}, hands[seat].length > 0 && chips(hands[seat])),
      h("td", {}, signed(scores[seat])),
      h("td", {}, signed(state.totals[seat])),
    );
  return h(
    "section.ending.panel",
    {},
    h("h1", {}, verdict(state, names)),
    h("table", {}, h("tr", {}, h("td"), heading("left"), heading("points"), heading("total")), names.map(row)),
    h(
      "div.actions",
      {},
      h("a.button", { id: "review", href: `#/review/${state.id}/${state.deal}` }, t("ending.review")),
      state.match_over ? h("a.button.primary", { id: "next", href: "#/" }, t("ending.new_table")) : nextButton,
    ),
  );
}
