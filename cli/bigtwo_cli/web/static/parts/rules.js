// A table's rules in a dialog, in the player's language.
import { h } from "../support/dom.js";
import { rulesName, t } from "../support/language.js";
import { chips, suitChip } from "./cards.js";

const rising = (things) => things.flatMap((thing, place) => (place ? [" < ", thing] : [thing]));
const kindName = (kind) => t(`kind.${kind}`);

function scoring({ options, steps }) {
  if (["win", "places"].includes(options.scoring)) return t(`rules.scoring.${options.scoring}`);
  return [
    t("rules.per_card"),
    ...steps.map(([cards, rate]) => t("rules.step", { cards, rate })),
    ["mainland", "taiwan"].includes(options.scoring) && t(`rules.scoring.${options.scoring}`),
    t(`rules.settlement.${options.settlement}`),
  ]
    .filter(Boolean)
    .join(t("space"));
}

function sections(facts) {
  const { options, kinds, runs } = facts;
  const fives = kinds.filter((kind) => options.five_card_plays.includes(kind)).map(kindName);
  const sentences = (...keys) =>
    keys
      .filter(Boolean)
      .map((key) => t(`rules.${key}`))
      .join(t("space"));
  return {
    aim: t("rules.aim_text", { players: options.players, cards: options.hand_size }),
    ranks: "3 < 4 < 5 < 6 < 7 < 8 < 9 < 10 < J < Q < K < A < 2",
    suits: rising([...options.suits].map(suitChip)),
    plays: [...kinds.map(kindName), ...(options.dragon ? [kindName("dragon")] : [])].join(t("comma")),
    fives: fives.length > 0 && (options.same_kind ? t("rules.same_kind") : rising(fives)),
    runs: runs.length > 0 && rising(runs.map((run) => `${run[0]}–${run.at(-1)}`.replace("T", "10"))),
    opening: [
      options.opening_card === "lowest" ? t("rules.lowest") : [chips([options.opening_card]), t("rules.holder")],
      t("space"),
      t(`rules.opening.${options.opening}`),
    ],
    turns: sentences(
      "answer",
      options.bombs && "bombs",
      options.pass_locks ? "locks" : "no_locks",
      options.last_card !== "free" && `last_card.${options.last_card}`,
    ),
    scores: scoring(facts),
  };
}

export function showRules(facts) {
  const entries = Object.entries(sections(facts)).filter(([, content]) => content);
  const details = Object.values(facts.explanation).flat();
  const dialog = h(
    "dialog.panel",
    { "aria-labelledby": "rules-title", onclose: () => dialog.remove() },
    h(
      "form.heading",
      { method: "dialog" },
      h("h1", { id: "rules-title" }, rulesName(facts.preset)),
      h("button", {}, t("close")),
    ),
    h(
      "dl",
      {},
      entries.map(([name, content]) => [h("dt", {}, t(`rules.${name}`)), h("dd", {}, content)]),
    ),
    h(
      "details",
      {},
      h("summary", {}, t("rules.details")),
      h(
        "ul",
        { lang: "en" },
        details.map((line) => h("li", {}, line)),
      ),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}
