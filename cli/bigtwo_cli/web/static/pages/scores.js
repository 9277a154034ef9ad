// How each person has done against each opponent.
import { showRules } from "../parts/rules.js";
import { get, post } from "../support/api.js";
import { action, h } from "../support/dom.js";
import { opponentName, rulesName, signed, t } from "../support/language.js";

export async function scoresPage() {
  const { rows } = await get("scores");
  const part = (helped, key) => {
    const own = rows.filter((row) => row.helped === helped);
    return own.length > 0 && [h("h2", {}, t(`scores.${key}`)), h("div.scores", { id: key }, own.map(scoreCard))];
  };
  const note = h("p.note", {}, t(rows.length ? "scores.note" : "scores.none"));
  const parts = [part(false, "unhelped"), part(true, "helped")];
  return { element: h("section.panel.narrow", {}, h("h1", {}, t("nav.scores")), note, parts) };
}

function interval(mean, ci95) {
  return [signed(mean, 1), ci95 !== null && h("small", {}, ` ± ${Math.max(ci95, 0.1).toFixed(1)}`)];
}

function verdict({ adjusted_mean: mean, adjusted_ci95: ci95 }) {
  if (ci95 === null) return "no_interval";
  if (Math.abs(mean) <= ci95) return "undecided";
  return mean > 0 ? "ahead" : "behind";
}

function scoreCard(row) {
  const figure = (key, content) => h("div", {}, h("dd", {}, content), h("dt", {}, t(`scores.${key}`, { n: content })));
  const rules = async () => showRules(await post("rule-facts", { rules: row.rules }), {});
  const about = [
    t("home.players_n", { n: row.rules.players }),
    row.outdated && t("scores.outdated"),
    row.unfinished > 0 && t("scores.unfinished", { n: row.unfinished }),
  ];
  return h(
    "article",
    {},
    h("h3", {}, t("home.against", { player: row.player || t("you"), opponent: opponentName(row.opponent) })),
    h("p.note", {}, action("button.link", rulesName(row.preset), rules), ["", ...about.filter(Boolean)].join(" · ")),
    h(
      "dl.figures",
      {},
      figure("adjusted", row.adjusted_ci95 === null ? "–" : interval(row.adjusted_mean, row.adjusted_ci95)),
      figure("raw", interval(row.mean, row.ci95)),
      figure("deals", row.deals),
      figure("wins", row.wins),
    ),
    h("p.verdict", {}, t(`scores.${verdict(row)}`)),
  );
}
