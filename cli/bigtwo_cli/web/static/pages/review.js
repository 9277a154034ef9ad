// A deal turn by turn, with what each choice cost one seat, and what any agent thinks of each position.
import { Board, marks, nameTag, turnText } from "../parts/board.js";
import { cardFace, cardName, chips } from "../parts/cards.js";
import { failure } from "../parts/dialogs.js";
import { cardsLeft, dealWinner, scoreTable } from "../parts/ending.js";
import { finding, glossary, grade, mistakeList, replyList, summary } from "../parts/findings.js";
import { graph } from "../parts/graph.js";
import { layOut } from "../parts/hand.js";
import { opinionList, percent } from "../parts/opinions.js";
import { showRules } from "../parts/rules.js";
import { explain, get, post, Refusal } from "../support/api.js";
import { action, choice, field, fill, h, pause, setUsable, tick } from "../support/dom.js";
import { opponentName, rulesName, signed, t } from "../support/language.js";
import { preferences, thisTab } from "../support/memory.js";
import { openedDeal } from "../support/opened.js";
import { openTable, seatNames } from "./table.js";

const TURN_TIME = 1100;

/** `source` is a table, or something that this tab opened. */
export async function reviewPage(signal, source, part) {
  const [number, isAtTable] = [Number(part), !source.startsWith("file")];
  const deal = isAtTable
    ? await get(`tables/${encodeURIComponent(source)}/deals/${number}`)
    : openedDeal(source, number);
  if (deal.opponent) deal.names = seatNames({ ...deal, players: deal.record.hands.length });
  const [shown, home] = await Promise.all([post("frames", { record: deal.record }), get("home")]);
  const agents = [...home.levels, ...home.guests];
  const review = new Review({ since: 0, ...deal, ...shown, agents, source, number, isAtTable }, signal);
  return { element: review.element, ready: () => review.begin() };
}

function heading({ source, number, deals, isAtTable, preset, record }) {
  const numbers = Array.from({ length: deals }, (_, place) => [place + 1, t("table.deal", { n: place + 1 })]);
  const picker = choice(numbers, number, (picked) => location.assign(`#/review/${source}/${picked}`));
  const rules = async () => showRules(await post("rule-facts", { rules: record.rules }), record);
  return h(
    "div.table-heading",
    {},
    action("button.link.title", rulesName(preset), rules),
    deals > 1 && Object.assign(picker, { id: "deal", ariaLabel: t("review.deal") }),
    isAtTable && h("a.button", { id: "back", href: `#/table/${source}` }, t("review.back")),
  );
}

function badDeals(bad) {
  const reasons = bad.map((fault) => h("p.note", {}, explain(new Refusal(fault))));
  return h("details.bad", {}, h("summary.problem", {}, t("review.bad", { n: bad.length })), reasons);
}

class Review {
  #board = new Board();
  #own = h("div.own-seat");
  #hand = h("div.hand.still", { role: "list" });
  #said = h("p.status", { role: "status" });
  #brief = h("p.brief", { "aria-hidden": true }); // Beside the cards, for screens on which the panel is far below.
  #overview = h("div");
  #graph = h("div");
  #mistakes = h("div");
  #finding = h("div.finding");
  #opinion = h("div");
  #opinions = new Map();
  #found = null;
  #playing = null;

  constructor(deal, signal) {
    this.key = `place.${deal.source}.${deal.number}`;
    this.kept = thisTab.get(this.key);
    const first = { seat: deal.seat, step: deal.since, adviser: deal.watched ?? "", faceUp: false };
    Object.assign(this, { deal, signal, last: deal.frames.length - 1 }, this.kept ?? first);
    const faceUp = tick(t("review.face_up"), this.faceUp, (checked) => {
      this.faceUp = checked;
      this.#draw();
    });
    const below = h("div.below", {}, this.#said, Object.assign(faceUp, { id: "face-up" }));
    const player = h("div.player", {}, this.#own, this.#hand, below, this.#brief);
    const felt = h("div.felt", {}, heading(deal), this.#board.element, player);
    const review = h("div.review", {}, felt, this.#panels(), this.#transport());
    this.element = h("div", {}, deal.bad?.length > 0 && badDeals(deal.bad), review);
    document.addEventListener("keydown", (event) => this.#onKey(event), { signal });
  }

  begin() {
    this.#goTo(this.step);
    this.#judge(!this.kept);
    if (this.deal.watched && !this.kept) this.#togglePlaying();
  }

  #transport() {
    const stepper = (id, sign, steps) =>
      action("button", sign, () => this.#pick(this.step + steps), { id, "aria-label": t(`review.${id}`) });
    const oninput = () => this.#pick(this.slider.valueAsNumber);
    const range = { min: this.deal.since, max: this.last };
    this.slider = h("input", { type: "range", ...range, "aria-label": t("review.position"), oninput });
    this.playButton = action("button", t("review.autoplay"), () => this.#togglePlaying(), { id: "autoplay" });
    const steppers = [stepper("previous", "‹", -1), this.slider, stepper("following", "›", 1)];
    return h("div.transport", {}, steppers, this.playButton);
  }

  #panels() {
    const { names, agents, record } = this.deal;
    const known = [...names.entries()].filter(([seat]) => record.hands[seat] !== null);
    const seats = choice(known, this.seat, (seat) => {
      this.seat = Number(seat);
      this.#judge();
    });
    const advisers = [["", t("review.nobody")], ...agents.map((key) => [key, opponentName(key)])];
    const adviser = choice(advisers, this.adviser, (key) => {
      this.adviser = key;
      this.#draw();
    });
    this.again = action("button.primary", t("review.try_again"), () => this.#tryAgain(), { id: "try-again" });
    const canPlayOn = known.length === names.length;
    const moment = [this.#finding, field(t("review.ask"), adviser), this.#opinion, canPlayOn && this.again];
    const whole = [field(t("review.seat"), seats), this.#overview, this.#mistakes, this.#graph, glossary()];
    Object.assign(seats, { id: "seat" });
    Object.assign(adviser, { id: "adviser" });
    return [h("section.panel.moment", {}, moment), h("section.panel.whole", {}, whole)];
  }

  async #judge(goesToMistake = false) {
    const { seat } = this;
    const { record, since } = this.deal;
    this.#found = null;
    fill(this.#overview, h("p.note.working", { role: "status" }, t("review.working")));
    fill(this.#mistakes);
    this.#draw();
    const found = await post("review", { record, seat, since }).catch((error) => error);
    if (seat !== this.seat || this.signal.aborted) return;
    if (found instanceof Error) {
      fill(
        this.#overview,
        failure(found, () => this.#judge()),
      );
      return;
    }
    this.#found = found;
    fill(
      this.#mistakes,
      h("h2", {}, t("review.mistakes")),
      mistakeList(found, (turn) => this.#visit(turn)),
    );
    const first = found.mistakes[0] ?? found.choices[0]?.turn;
    this.#goTo(goesToMistake && first && this.step === since && !this.#playing ? first - 1 : this.step);
  }

  #visit(turn) {
    this.#pick(turn - 1);
    this.element.querySelector(".review").scrollIntoView();
  }

  #pick(step) {
    if (this.#playing) this.#togglePlaying();
    this.#goTo(step);
  }

  #goTo(step) {
    this.step = Math.max(this.deal.since, Math.min(step, this.last));
    this.slider.value = this.step;
    this.#draw();
  }

  async #togglePlaying() {
    const run = this.#playing ? null : {};
    this.#playing = run;
    this.playButton.textContent = t(run ? "review.stop" : "review.autoplay");
    if (run && this.step === this.last) this.#goTo(0);
    while (run && this.step < this.last) {
      await Promise.all([pause(this.#isAsked() ? 2 * TURN_TIME : TURN_TIME), this.asking]);
      if (this.#playing !== run || this.signal.aborted) return;
      this.#goTo(this.step + 1);
    }
    if (run) this.#togglePlaying();
  }

  #draw() {
    const { seat, step, adviser, faceUp } = this;
    const { frames, history, names, replies } = this.deal;
    const [frame, turn] = [frames[step], history[step]];
    const judged = this.#found?.choices.find((one) => one.turn === step + 1);
    thisTab.set(this.key, { seat, step, adviser, faceUp });
    this.#board.draw(frame, { seat, names, hands: faceUp ? frame.hands : null });
    fill(this.#own, h("h2", {}, nameTag(names[seat])), marks(frame, seat));
    const better = this.#found?.mistakes.includes(judged?.turn) ? judged.best.cards : [];
    this.#showHand(frame.hands[seat], turn?.cards ?? [], better);
    const told = turn ? t("review.now", { turn: step + 1, text: turnText(turn, names) }) : this.#lastWords();
    this.slider.ariaValueText = told;
    fill(
      this.#said,
      turn ? t("review.turn_of", { turn: step + 1, turns: this.last }) : told,
      " ",
      judged && grade(judged),
    );
    fill(
      this.#finding,
      judged ? finding(judged) : h("p", {}, told),
      !turn && this.#outcome(frame),
      replies?.[step + 1] && replyList(replies[step + 1]),
    );
    this.#drawOverview();
    setUsable(this.again, frame.turn === seat);
    this.asking = this.#showOpinion();
  }

  /** Whoever watches a deal for the first time learns its score at the end. */
  #drawOverview() {
    const showsScore = this.deal.isAtTable || this.step === this.last;
    const score = showsScore ? this.deal.scores?.[this.seat] : null;
    const drawn = this.#found && graph(this.#found, score, this.last, this.step + 1, (at) => this.#visit(at));
    fill(this.#graph, drawn && [h("h2", {}, t("graph.title")), drawn]);
    if (this.#found) fill(this.#overview, summary(this.#found.summary, showsScore));
  }

  #lastWords() {
    const { scores, names } = this.deal;
    const winner = scores ? dealWinner(scores) : this.deal.frames.at(-1).counts.indexOf(0);
    return winner < 0 ? t("review.end") : t("ending.deal", { name: names[winner] });
  }

  #outcome({ hands }) {
    const { scores, names } = this.deal;
    return scores && scoreTable(names, this.seat, { left: cardsLeft(hands), scores: scores.map((own) => signed(own)) });
  }

  /** The cards that are about to be played are raised, and those of a better play are green. */
  #showHand(cards, played, better) {
    const card = (name) => {
      const classes = `${played.includes(name) ? ".raised" : ""}${better.includes(name) ? ".better" : ""}`;
      return h(`span.card${classes}`, { role: "listitem", "aria-label": cardName(name) }, cardFace(name));
    };
    layOut(this.#hand, cards.map(card));
  }

  #isAsked() {
    return this.adviser && this.deal.frames[this.step].turn === this.seat;
  }

  async #showOpinion() {
    const key = `${this.step} ${this.adviser}`;
    this.wanted = this.#isAsked() && key;
    fill(this.#opinion);
    fill(this.#brief);
    if (!this.wanted) return;
    try {
      const asked = { record: this.deal.record, turns: this.step, agent: this.adviser };
      if (!this.#opinions.has(key)) this.#opinions.set(key, (await post("opinion", asked)).plays);
      if (this.wanted !== key) return;
      const plays = this.#opinions.get(key);
      const brief = plays.slice(0, 2).map((play) => h("span", {}, `${percent(play.probability)} `, chips(play.cards)));
      fill(this.#opinion, opinionList(plays));
      fill(this.#brief, brief);
    } catch (error) {
      if (this.wanted === key)
        fill(
          this.#opinion,
          failure(error, () => this.#showOpinion()),
        );
    }
  }

  async #tryAgain() {
    const agent = this.deal.opponent ?? preferences.get("setup", {}).opponent;
    const asked = { record: this.deal.record, turns: this.step, player: preferences.get("player", "") };
    setUsable(this.again, false);
    try {
      openTable(await post("try-again", { ...asked, ...(this.deal.agents.includes(agent) && { agent }) }));
    } finally {
      setUsable(this.again, true);
    }
  }

  #onKey(event) {
    const steps = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!steps || event.altKey || event.target.matches("select, [type=range], dialog *")) return;
    event.preventDefault();
    this.#pick(this.step + steps);
  }
}
