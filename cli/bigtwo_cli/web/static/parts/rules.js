// How to play under one table's rules, in the player's language.
import { h } from "../support/dom.js";
import { rulesName, signed, t } from "../support/language.js";
import { cardName, chips, fan, rankText, suitChip } from "./cards.js";
import { showDialog } from "./dialogs.js";

const RANKS = "3456789TJQKA2";
const EXAMPLES = {
  single: "9H",
  pair: "7C 7S",
  triple: "QD QC QH",
  two_pair: "5D 5S JC JH",
  four: "8D 8C 8H 8S",
  flush: "3H 6H 9H JH KH",
  full_house: "TD TC TS 4H 4S",
  quads: "6D 6C 6H 6S KD",
};
const BOMBS = ["quads", "straight_flush"];

const rising = (things) => things.flatMap((thing, place) => (place ? [" < ", thing] : [thing]));
const kindName = (kind) => t(`kind.${kind}`);
const say = (key, values) => t(`rules.${key}`, values);
const line = (...parts) => h("p", {}, parts);
const sentences = (...texts) => line(texts.flat().filter(Boolean).join(t("space")));
const runName = ({ ranks }) => `${rankText(ranks[0])}–${rankText(ranks.at(-1))}`;

/** Nothing if the rules leave no way to make this kind. */
function example(kind, runs) {
  const suited = (ranks, suits) => ranks && [...ranks].map((rank, place) => rank + suits[place % suits.length]);
  if (kind === "dragon") return suited(RANKS, "DCHS");
  return EXAMPLES[kind]?.split(" ") ?? suited(runs[runs.length >> 1]?.ranks, kind === "straight" ? "DCHS" : "S");
}

function playable({ options, kinds, runs, spare }) {
  const all = [...kinds, ...(options.dragon ? ["dragon"] : [])];
  return all.filter((kind) => example(kind, runs)?.length <= options.hand_size + spare);
}

function dealing({ options: { players, hand_size: cards }, spare }) {
  const left = 52 - players * cards;
  return sentences(say("aim_text", { players, cards }), spare ? say("spare") : left > 0 && say("unused", { n: left }));
}

function order({ options: { suits } }) {
  return [
    line(rising([...RANKS].map(rankText))),
    line(rising([...suits].map(suitChip))),
    line(say("rank_first"), " ", rising([`9${suits[0]}`, `9${suits[3]}`, `T${suits[0]}`].map((card) => chips([card])))),
  ];
}

function plays(facts) {
  const ways = { flush: `.${facts.options.flushes}`, straight_flush: `.${facts.options.straight_flushes}` };
  return playable(facts).map((kind) => {
    const cards = example(kind, facts.runs);
    const text = line(h("strong", {}, kindName(kind)), say(`kind.${kind}${ways[kind] ?? ""}`));
    return h("div.example", { "data-kind": kind, "data-cards": cards.join(" ") }, fan(cards), text);
  });
}

function beating(facts) {
  const { options } = facts;
  const kinds = playable(facts);
  const fives = kinds.filter((kind) => options.five_card_plays.includes(kind));
  const bombs = kinds.filter((kind) => kind === "dragon" || (options.bombs && BOMBS.includes(kind)));
  const two = cardName(`2${options.suits[3]}`);
  return [
    line(say("as_many")),
    fives.length > 1 && (options.same_kind ? line(say("same_kind")) : line(say("fives"), rising(fives.map(kindName)))),
    bombs.length > 0 && line(say("bombs"), rising(bombs.map(kindName))),
    fives.length > 0 && options.supreme_two && line(say("supreme_two", { card: two })),
  ];
}

function straights(facts) {
  const { runs, suited_run: suited } = facts;
  const odd = runs.filter(({ ranks, deciding }) => ranks.at(-1) !== deciding);
  return (
    playable(facts).some((kind) => kind.startsWith("straight")) && [
      line(rising(runs.map(runName))),
      sentences(
        say("deciding"),
        odd.map((run) => say("odd_run", { run: runName(run), rank: rankText(run.deciding) })),
        suited !== "straight_flush" && say("suited_run", { kind: kindName(suited) }),
      ),
    ]
  );
}

function opening({ options }, { winner_leads: winnerLeads, leader }) {
  if (!winnerLeads && leader != null) return line(say("free_lead"));
  const usual = [
    options.opening_card === "lowest" ? say("lowest") : say("holder", { card: cardName(options.opening_card) }),
    say(`opening.${options.opening}`),
  ];
  return winnerLeads ? [line(say("winner_leads")), sentences(say("first_deal"), usual)] : sentences(usual);
}

function turns({ options }) {
  return [
    sentences(say("trick"), say(options.pass_locks ? "locks" : "no_locks"), say("next_trick")),
    options.last_card !== "free" && line(say(`last_card.${options.last_card}`)),
  ];
}

function scoring({ options: { scoring, players, settlement, suits, twos_double: twosDouble }, steps }, { tally }) {
  const places = Array.from({ length: players }, (_, place) => signed(players - 1 - 2 * place));
  if (scoring === "places") return line(say("scoring.places", { scores: places.join(t("comma")) }));
  const [[, lowest], ...higher] = Object.entries({ 1: 1, ...Object.fromEntries(steps) });
  return sentences(
    scoring === "win" ? say("scoring.win") : say("per_card", { n: lowest }),
    higher.map(([cards, rate]) => say("step", { cards, rate })),
    (twosDouble || scoring === "taiwan") && say("twos_double"),
    ["mainland", "taiwan"].includes(scoring) && say(`scoring.${scoring}`, { card: cardName(`2${suits[3]}`) }),
    tally !== "penalties" && say(`settlement.${settlement}`),
  );
}

function match(_, { tally, deals, target }) {
  const ends = [deals && say("deals", { n: deals }), target && say("target", { target })];
  return tally && sentences(say(`tally.${tally}`), ends);
}

/** `terms` are those of the match, and any `leader` of the deal. */
export function showRules(facts, terms) {
  const sections = Object.entries({ dealing, order, plays, beating, straights, opening, turns, scoring, match });
  const section = ([name, write]) => {
    const content = write(facts, terms);
    return content && h(`section.rule.${name}`, {}, h("h2", {}, say(name)), content);
  };
  showDialog(rulesName(facts.preset), sections.map(section));
}
