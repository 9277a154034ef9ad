// Plays with what the server says of them.
import { h } from "../support/dom.js";
import { language, signed, t } from "../support/language.js";
import { chips } from "./cards.js";

export const percent = (share) => (share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);

export function reasons(play, most) {
  const told = play.reasons.slice(0, most).map((words) => words[language()]);
  return told.length > 0 && h("span.facts", {}, told.join(t("semicolon")));
}

/** With `onPick`, each play is a button. */
export function opinionList(plays, onPick) {
  const row = (play) =>
    h(
      onPick ? "button.opinion" : "div.opinion",
      { "--share": `${100 * play.probability}%`, ...(onPick && { type: "button", onclick: () => onPick(play) }) },
      h("span.share", {}, percent(play.probability)),
      chips(play.cards),
      play.score !== null && h("span.facts", {}, t("opinion.expects", { points: signed(play.score, 1) })),
      reasons(play),
    );
  return h("div.opinions", {}, plays.map(row));
}
