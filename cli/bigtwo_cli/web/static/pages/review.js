// A deal turn by turn, with what each choice cost one seat, and what any agent thinks of each position.
import { Board, marks, turnText } from "../parts/board.js";
import { cardFace, cardName, chips } from "../parts/cards.js";
import { finding, grade, mistakeList, summary } from "../parts/findings.js";
import { graph } from "../parts/graph.js";
import { layOut } from "../parts/hand.js";
import { opinionList, percent } from "../parts/opinions.js";
import { explain, get, post, Refusal } from "../support/api.js";
import { action, choice, field, fill, h, pause, setUsable, tick } from "../support/dom.js";
import { opponentName, rulesName, t } from "../support/language.js";
import { preferences, thisTab } from "../support/memory.js";
import { openTable, seatNames } from "./table.js";

const FILE = "file";
const TURN_TIME = 1100;

/** `watched` is the agent that played seat 0, and whose probabilities are to be shown. */
export function openRecords(records, watched) {
  thisTab.set("opened", { records, watched });
  location.hash = `#/review/${FILE}/1`;
}

export async function reviewPage(signal, source, number) {
  const deal = source === FILE ? openedDeal(Number(number)) : await tableDeal(source, number);
  const [shown, home] = await Promise.all([post("frames", { record: deal.record }), get("home")]);
  const review = new Review({ ...deal, ...shown, agents: [...home.levels, ...home.guests] }, signal);
  return { element: review.element, ready: () => review.begin() };
}

async function tableDeal(id, number) {
  const deal = await get(`tables/${encodeURIComponent(id)}/deals/${Number(number)}`);
  const back = h("a.button", { id: "back", href: `#/table/${id}` }, t("review.back"));
  return { ...deal, names: seatNames({ ...deal, players: deal.record.hands.length }), navigation: back };
}

function openedDeal(number) {
  const { records, watched } = thisTab.get("opened", { records: [] });
  const record = records[number - 1];
  if (!record) throw new Refusal({ cause: "no_file" });
  const given = record.hands.map((_, seat) => record.agents?.[seat]?.trim() || t("review.seat_n", { seat }));
  const isShared = (name) => given.indexOf(name) !== given.lastIndexOf(name);
  const names = given.map((name, seat) => (watched ? opponentName(name) : name) + (isShared(name) ? ` ${seat}` : ""));
  const deals = choice(
    records.map((_, place) => [place + 1, t("table.deal", { n: place + 1 })]),
    number,
    (picked) => {
      location.hash = `#/review/${FILE}/${picked}`;
    },
  );
  deals.ariaLabel = t("review.deal");
  return { record, names, seat: 0, watched, navigation: records.length > 1 && deals };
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
  #problem = h("p.problem", { role: "alert" });
  #opinions = new Map();
  #found = null;
  #faceUp = false;
  #playing = null;

  constructor(deal, signal) {
    Object.assign(this, { deal, signal, seat: deal.seat, adviser: deal.watched ?? "", step: 0 });
    this.last = deal.frames.length - 1;
    const heading = h("div.table-heading", {}, h("p.title", {}, rulesName(deal.preset)), deal.navigation);
    const player = h("div.player", {}, this.#own, this.#hand, this.#said, this.#brief, this.#transport());
    this.element = h("div.review", {}, h("div.felt", {}, heading, this.#board.element, player), this.#panels());
    document.addEventListener("keydown", (event) => this.#onKey(event), { signal });
  }

  begin() {
    this.#goTo(0);
    this.#judge();
    if (this.deal.watched) this.#togglePlaying();
  }

  #transport() {
    const stepper = (id, sign, steps) =>
      action("button", sign, () => this.#pick(this.step + steps), { id, "aria-label": t(`review.${id}`) });
    const oninput = () => this.#pick(this.slider.valueAsNumber);
    this.slider = h("input", { type: "range", min: 0, max: this.last, "aria-label": t("review.position"), oninput });
    this.playButton = action("button", t("review.autoplay"), () => this.#togglePlaying(), { id: "autoplay" });
    const faceUp = tick(t("review.face_up"), false, (checked) => {
      this.#faceUp = checked;
      this.#draw();
    });
    faceUp.id = "face-up";
    return [
      h("div.transport", {}, stepper("previous", "‹", -1), this.slider, stepper("following", "›", 1)),
      h("div.transport", {}, faceUp, this.playButton),
    ];
  }

  #panels() {
    const { names, agents } = this.deal;
    const seats = choice([...names.entries()], this.seat, (seat) => {
      this.seat = Number(seat);
      this.#judge();
    });
    const advisers = [["", t("review.nobody")], ...agents.map((key) => [key, opponentName(key)])];
    const adviser = choice(advisers, this.adviser, (key) => {
      this.adviser = key;
      this.#showOpinion();
    });
    this.again = action("button.primary", t("review.try_again"), () => this.#tryAgain(), { id: "try-again" });
    const moment = [this.#finding, field(t("review.ask"), adviser), this.#opinion, this.#problem, this.again];
    const whole = [field(t("review.seat"), seats), this.#overview, this.#graph, this.#mistakes];
    Object.assign(seats, { id: "seat" });
    Object.assign(adviser, { id: "adviser" });
    return [h("section.panel.moment", {}, moment), h("section.panel.whole", {}, whole)];
  }

  async #judge() {
    const { seat } = this;
    this.#found = null;
    fill(this.#overview, h("p.note.working", { role: "status" }, t("review.working")));
    fill(this.#mistakes);
    this.#draw();
    const found = await post("review", { record: this.deal.record, seat }).catch((error) => error);
    if (seat !== this.seat) return;
    if (found instanceof Error) {
      fill(this.#overview, h("p.problem", { role: "alert" }, explain(found)));
      return;
    }
    this.#found = found;
    fill(this.#overview, summary(found.summary));
    fill(
      this.#mistakes,
      h("h2", {}, t("review.mistakes")),
      mistakeList(found, (turn) => this.#visit(turn)),
    );
    const first = found.mistakes[0] ?? found.choices[0]?.turn;
    this.#goTo(first && this.step === 0 && !this.#playing ? first - 1 : this.step);
  }

  #visit(turn) {
    this.#pick(turn - 1);
    this.#finding.scrollIntoView({ block: "nearest" });
  }

  #pick(step) {
    if (this.#playing) this.#togglePlaying();
    this.#goTo(step);
  }

  #goTo(step) {
    this.step = Math.max(0, Math.min(step, this.last));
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
    const { frames, history, names, scores } = this.deal;
    const [frame, turn] = [frames[this.step], history[this.step]];
    const judged = this.#found?.choices.find((one) => one.turn === this.step + 1);
    this.#board.draw(frame, { seat: this.seat, names, hands: this.#faceUp ? frame.hands : null });
    fill(this.#own, h("h2", {}, h("span.name", {}, names[this.seat])), marks(frame, this.seat));
    const better = this.#found?.mistakes.includes(judged?.turn) ? judged.best.cards : [];
    this.#showHand(frame.hands[this.seat], turn?.cards ?? [], better);
    const told = turn ? t("review.now", { turn: this.step + 1, text: turnText(turn, names) }) : t("review.end");
    this.slider.ariaValueText = told;
    const where = turn ? t("review.turn_of", { turn: this.step + 1, turns: this.last }) : told;
    fill(this.#said, where, " ", judged && grade(judged));
    fill(this.#finding, judged ? finding(judged) : h("p.note", {}, told));
    const drawn =
      this.#found && graph(this.#found, scores?.[this.seat], this.last, this.step + 1, (at) => this.#visit(at));
    fill(this.#graph, drawn && [h("h2", {}, t("graph.title")), drawn]);
    setUsable(this.again, frame.turn === this.seat);
    this.asking = this.#showOpinion();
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
      fill(this.#opinion, h("p.problem", {}, explain(error)));
    }
  }

  async #tryAgain() {
    const agent = this.deal.opponent ?? preferences.get("setup", {}).opponent;
    const asked = { record: this.deal.record, turns: this.step, player: preferences.get("player", "") };
    setUsable(this.again, false);
    try {
      openTable(await post("try-again", { ...asked, ...(this.deal.agents.includes(agent) && { agent }) }));
    } catch (error) {
      this.#problem.textContent = explain(error);
      setUsable(this.again, true);
    }
  }

  #onKey(event) {
    const steps = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!steps || event.altKey || event.target.matches("select, [type=range]")) return;
    event.preventDefault();
    this.#pick(this.step + steps);
  }
}
