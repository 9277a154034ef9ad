// What a review found: in all, and at one choice.
import { h } from "../support/dom.js";
import { signed, t } from "../support/language.js";
import { chips } from "./cards.js";
import { facts } from "./opinions.js";

export const grade = (choice) => h(`span.grade.${choice.grade}`, {}, t(`grade.${choice.grade}`));
const lost = ({ loss, ci95 }) =>
  t("review.lost_points", { loss: loss.toFixed(1), ci95: (ci95 && Math.max(ci95, 0.1)).toFixed(1) });

export function summary({ loss, agreement, score, luck }) {
  const figure = (key, text) => h("div", {}, h("dd", {}, text), h("dt", {}, t(`review.${key}`)));
  return h(
    "dl.figures",
    {},
    score !== null && [figure("score", signed(score)), figure("luck", signed(luck, 1))],
    figure("lost", loss.toFixed(1)),
    agreement !== null && figure("agreement", `${Math.round(100 * agreement)}%`),
  );
}

export function mistakeList({ choices, mistakes }, onPick) {
  if (!mistakes.length) return h("p.note", {}, t("review.no_mistakes"));
  const row = (turn) => {
    const choice = choices.find((one) => one.turn === turn);
    return h(
      "button.mistake",
      { type: "button", onclick: () => onPick(turn) },
      grade(choice),
      h("span", {}, t("review.turn", { turn })),
      chips(choice.play.cards),
      h("span.loss", {}, signed(-choice.loss, 1)),
    );
  };
  return h("div.mistakes", {}, mistakes.map(row));
}

export function finding(choice) {
  const line = (key, play) => h("p.line", {}, h("span.label", {}, t(`review.${key}`)), chips(play.cards), facts(play));
  const differs = choice.play.cards.join() !== choice.best.cards.join();
  return [
    h("h2", {}, t("review.turn", { turn: choice.turn }), grade(choice), differs && h("span.note", {}, lost(choice))),
    line("played", choice.play),
    differs && line(choice.grade === "good" ? "as_good" : choice.grade === "unclear" ? "maybe" : "better", choice.best),
    ["mistake", "blunder"].includes(choice.grade) && h("p.note", {}, t("review.legend")),
  ];
}
