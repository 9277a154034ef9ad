// What a review found: in all, and at one choice.
import { h } from "../support/dom.js";
import { signed, t } from "../support/language.js";
import { chips } from "./cards.js";
import { reasons } from "./opinions.js";

export const grade = (choice) => h(`span.grade.${choice.grade}`, {}, t(`grade.${choice.grade}`));
const lost = ({ loss, ci95 }) =>
  t("review.lost_points", { loss: loss.toFixed(1), ci95: (ci95 && Math.max(ci95, 0.1)).toFixed(1) });

export function summary({ loss, agreement, score, luck }, showsScore) {
  const figures = Object.entries({
    score: showsScore && score !== null && signed(score),
    luck: luck !== null && signed(luck, 1),
    lost: loss.toFixed(1),
    agreement: agreement !== null && `${Math.round(100 * agreement)}%`,
  });
  const figure = ([key, text]) => text && h("div", {}, h("dd", {}, text), h("dt", {}, t(`review.${key}`)));
  return h("dl.figures", {}, figures.map(figure));
}

export function glossary() {
  const meanings = ["luck", "lost", "agreement"].map((key) => h("p.note", {}, t(`review.${key}.note`)));
  return h("details.glossary", {}, h("summary", {}, t("review.glossary")), meanings);
}

export function replyList({ texts, valid }) {
  return [
    h("h3.note", {}, t("review.replies")),
    texts.map((text) => h("p.reply", { tabindex: 0 }, text || t("review.no_reply"))),
    !valid && h("p.note", {}, t("review.invalid_reply")),
  ];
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
  const line = (key, play) =>
    h("p.line", {}, h("span.label", {}, t(`review.${key}`)), chips(play.cards), reasons(play));
  const differs = choice.play.cards.join() !== choice.best.cards.join();
  const legend = [
    choice.play.cards.length > 0 && t("review.raised"),
    t(choice.best.cards.length ? "review.green" : "review.better_pass"),
  ];
  return [
    h("h2", {}, t("review.turn", { turn: choice.turn }), grade(choice), differs && h("span.note", {}, lost(choice))),
    line("played", choice.play),
    differs && line(choice.grade === "good" ? "as_good" : choice.grade === "unclear" ? "maybe" : "better", choice.best),
    ["mistake", "blunder"].includes(choice.grade) && h("p.note", {}, legend.filter(Boolean).join(t("space"))),
  ];
}
