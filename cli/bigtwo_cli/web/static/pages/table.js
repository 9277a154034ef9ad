// The table at which a person plays.
import { Board, marks, nameTag, turnText } from "../parts/board.js";
import { cardName, chips, playName } from "../parts/cards.js";
import { ending, scoreSheet, tallied, verdict } from "../parts/ending.js";
import { Hand } from "../parts/hand.js";
import { opinionList, percent, reasons } from "../parts/opinions.js";
import { showRules } from "../parts/rules.js";
import { complain, explain, get, post } from "../support/api.js";
import { action, announce, choice, field, fill, h, pause, setUsable } from "../support/dom.js";
import { opponentName, rulesName, t } from "../support/language.js";
import { preferences } from "../support/memory.js";

const PACES = { slow: 1300, normal: 700, fast: 300, instant: 0 }; // Milliseconds for a turn.
const LAST_PLAY_TIME = 600; // At any pace, so that no second tap or key lands on the result's buttons.
let begun = null; // A new table, whose first turns have not been shown yet.
let picked = null; // The cards chosen at the table last left. A change of language leaves it and comes back.

export function openTable(state) {
  begun = state;
  location.hash = `#/table/${state.id}`;
}

export async function tablePage(signal, id) {
  const state = begun?.id === id ? begun : await get(`tables/${encodeURIComponent(id)}`);
  begun = null;
  const table = new Table(state, signal);
  return { element: table.element, ready: () => table.begin() };
}

export function seatNames({ players, seat, player, opponent }) {
  const other = (steps) => opponentName(opponent) + (players > 2 ? ` ${steps}` : "");
  const name = (place) => (place === seat ? player || t("you") : other((place - seat + players) % players));
  return Array.from({ length: players }, (_, place) => name(place));
}

class Table {
  #board = new Board();
  #hand = new Hand(() => this.#showSelection());
  #title = h("p.title");
  #own = h("div.own-seat");
  #status = h("p.status", { role: "status" });
  #hints = h("div.hints");
  #result = h("div.result");
  #history = h("ol.history");
  #sheet = h("div.deals");
  #busy = true;

  constructor(state, signal) {
    this.state = state;
    this.signal = signal;
    this.names = seatNames(state);
    // A button that looks unusable still answers, with the reason. Enter then plays, and does not press it again.
    const button = (name, key, onPress, kind = "") => {
      const onclick = () => {
        this.#hand.focus();
        onPress();
      };
      return h(
        `button${kind}`,
        { id: name, type: "button", "aria-keyshortcuts": key, title: key, onclick },
        t(`table.${name}`),
      );
    };
    this.buttons = {
      sort: button("sort", "S", () => this.#sort()),
      undo: button("undo", "U", () => this.#undo()),
      hint: button("hint", "H", () => this.#hint()),
      pass: button("pass", "P", () => this.#send("play", { cards: [] }), ".large"),
      play: button("play", "Enter", () => this.#play(), ".primary.large"),
    };
    const controls = h("div.controls", {}, Object.values(this.buttons));
    this.seat = h("div.player", {}, this.#own, this.#hand.element, this.#status, controls);
    const rules = async () => showRules(await post("rule-facts", { rules: state.rules }), this.state);
    const heading = h(
      "div.table-heading",
      {},
      this.#title,
      action("button.link", t("home.read_rules"), rules, { id: "explain" }),
    );
    this.element = h(
      "div.play",
      {},
      h("div.felt", {}, heading, this.#board.element, this.seat, this.#result),
      this.#extras(),
    );
    document.addEventListener("keydown", (event) => this.#onKey(event), { signal });
    addEventListener("focus", () => this.#catchUp(), { signal });
    signal.addEventListener("abort", () => {
      picked = { id: state.id, version: this.state.version, cards: this.#hand.selected };
    });
  }

  async begin() {
    await this.#show(this.state);
    if (picked?.id === this.state.id && picked.version === this.state.version) this.#hand.select(picked.cards);
  }

  #extras() {
    const paces = Object.keys(PACES).map((key) => [key, t(`pace.${key}`)]);
    const pace = choice(paces, preferences.get("pace", "normal"), (key) => preferences.set("pace", key));
    return h(
      "div.extras",
      {},
      this.#hints,
      this.#sheet,
      h("details", {}, h("summary", {}, t("table.history")), this.#history),
      h("details.keys", {}, h("summary", {}, t("table.keys")), h("p.note", {}, t("table.keys_text"))),
      field(t("table.pace"), pace),
    );
  }

  /** Shows the turns that led to a state one after another, and then hands the table to the player. */
  async #show(state) {
    const hasJustEnded = state.ending && (state !== this.state || state.frames.length > 1);
    this.state = state;
    this.#busy = true;
    fill(this.#hints);
    for (const [place, frame] of state.frames.entries()) {
      if (place) await pause(PACES[preferences.get("pace", "normal")]);
      if (this.signal.aborted) return;
      this.#draw(frame);
      if (place) announce(turnText(frame.trick.at(-1), this.names));
    }
    if (hasJustEnded) await pause(Math.max(LAST_PLAY_TIME, PACES[preferences.get("pace", "normal")]));
    this.#busy = false;
    this.#draw(state.frames.at(-1));
    if (state.ending) announce(verdict(state, this.names));
    if (!this.element.querySelector(":is(.controls, .extras) :focus") || state.ending) this.#focus();
  }

  #focus() {
    if (document.activeElement.matches("#language, dialog *")) return;
    if (this.state.ending) this.#result.querySelector("#next").focus({ preventScroll: true });
    else this.#hand.focus();
  }

  #draw(frame) {
    const { state, names } = this;
    const isOver = Boolean(state.ending) && !this.#busy;
    const untold = state.ending && !isOver ? state.sheet.at(-1) : [];
    const totals = state.totals.map((total, seat) => tallied(state, total - (untold[seat] ?? 0)));
    if (frame !== this.frame || isOver) this.#board.draw(frame, { seat: state.seat, names, totals });
    this.frame = frame;
    this.element.classList.toggle("over", isOver);
    this.element.ariaBusy = String(this.#busy);
    this.#title.textContent = this.#about().join(" · ");
    const total = h("span.total", { title: t("table.total") }, totals[state.seat]);
    fill(this.#own, h("h2", {}, nameTag(names[state.seat]), total), marks(frame, state.seat));
    const deals = state.deal - (isOver ? 0 : 1);
    fill(this.#sheet, deals > 0 && scoreSheet(state, names, deals));
    const turn = ({ seat, cards }) => h("li", {}, nameTag(names[seat]), chips(cards));
    fill(this.#history, state.history.slice(0, frame.turns).map(turn));
    const next = action("button.primary", t("ending.next"), () => this.#send("next"), { id: "next" });
    fill(this.#result, isOver && ending(state, names, next));
    this.#showHand();
  }

  #about() {
    const { preset, deal, deals, target, tally, second_try: secondTry, helped } = this.state;
    const number = deals > 1 ? t("table.deal_of", { n: deal, deals }) : t("table.deal", { n: deal });
    const notes = [target && t(`table.target.${tally}`, { target }), helped && !secondTry && t("table.helped")];
    return [rulesName(preset), secondTry ? t("table.second_try") : number, ...notes].filter(Boolean);
  }

  #showHand() {
    const { legal } = this.state;
    const { suits } = this.state.rules;
    const bySuit = (one, other) => suits.indexOf(one[1]) - suits.indexOf(other[1]);
    const cards = preferences.get("bySuit", false) ? this.frame.hand.toSorted(bySuit) : this.frame.hand;
    this.buttons.sort.textContent = t(preferences.get("bySuit", false) ? "table.by_rank" : "table.by_suit");
    this.#hand.show(cards, this.#isOwnTurn() ? legal : null);
    this.#showSelection();
  }

  #isOwnTurn() {
    return !this.#busy && !this.state.ending;
  }

  #mayPass() {
    return this.state.legal.some(({ cards }) => !cards.length);
  }

  #showSelection() {
    const { selected } = this.#hand;
    const isOwnTurn = this.#isOwnTurn();
    const isChosen = ({ cards }) => cards.length === selected.size && cards.every((card) => selected.has(card));
    const play = isOwnTurn && selected.size > 0 && this.state.legal.find(isChosen);
    this.buttons.play.textContent = play ? t("table.play_kind", { kind: t(`kind.${play.kind}`) }) : t("table.play");
    setUsable(this.buttons.play, isOwnTurn && selected.size > 0);
    setUsable(this.buttons.pass, isOwnTurn && this.#mayPass());
    setUsable(this.buttons.hint, isOwnTurn);
    setUsable(this.buttons.undo, isOwnTurn && this.state.can_undo);
    this.#say(this.#prompt());
  }

  #prompt() {
    const { turn, leading, turns, trick } = this.frame;
    if (turn === null) return "";
    if (!this.#isOwnTurn())
      return turn === this.state.seat && this.frame !== this.state.frames.at(-1) ? t("table.no_answer") : "";
    if (!leading && !this.#mayPass()) return t("table.your_duty");
    if (!leading)
      return t("table.your_answer", { kind: t(`kind.${trick.findLast(({ cards }) => cards.length).kind}`) });
    if (turns > 0 || this.state.leader !== null) return t("table.your_lead");
    const { legal } = this.state;
    const needed = legal[0].cards.find((card) => legal.every(({ cards }) => cards.includes(card)));
    return needed ? t("table.your_opening", { card: cardName(needed) }) : t("table.your_lead");
  }

  #say(text, isProblem = false) {
    if (this.#status.textContent !== text) this.#status.textContent = text;
    this.#status.classList.toggle("problem", isProblem);
  }

  #sort() {
    preferences.set("bySuit", !preferences.get("bySuit", false));
    this.#showHand();
  }

  #play() {
    if (this.#hand.selected.size) this.#send("play", { cards: [...this.#hand.selected] });
    else if (this.#isOwnTurn()) this.#say(t("table.pick_first"), true);
  }

  #undo() {
    const { history } = this.state;
    this.#ask("undo", {}, async (state) => {
      this.#hand.select([]);
      await this.#show(state);
      this.#say(t("table.undone", { cards: playName(history[state.history.length].cards) }));
    });
  }

  #hint() {
    this.#ask("hint", {}, ({ plays }) => {
      this.state.helped = true;
      this.#busy = false;
      this.#draw(this.frame);
      const pick = (play) => {
        this.#hand.select(play.cards);
        (play.cards.length ? this.#hand : this.buttons.pass).focus();
      };
      fill(
        this.#hints,
        h("p.note", {}, t("table.hint_note", { name: opponentName("expert") })),
        opinionList(plays, pick),
      );
      pick(plays[0]);
      // On a phone the list is below the screen, and scrolling to it would hide the table.
      fill(
        this.#status,
        t("table.hinted", { share: percent(plays[0].probability) }),
        chips(plays[0].cards),
        " ",
        reasons(plays[0], 1),
      );
    });
  }

  #send(deed, body = {}) {
    this.#ask(deed, body, (state) => {
      this.#hand.select([]);
      return this.#show(state);
    });
  }

  /** The version makes the server refuse a request that it has carried out already. */
  async #ask(deed, body, onReply) {
    if (this.#busy) return;
    this.#busy = true;
    this.element.ariaBusy = "true";
    try {
      await onReply(await post(`tables/${this.state.id}/${deed}`, { version: this.state.version, ...body }));
    } catch (error) {
      this.#busy = false;
      if (error.reason === "stale") await this.#catchUp();
      this.element.ariaBusy = "false";
      this.#refuse(error);
    }
  }

  #refuse(error) {
    const top = this.frame.trick.findLast(({ cards }) => cards.length);
    const card = error.details?.card;
    const values = { card: card && cardName(card), n: top?.cards.length, kind: t(`kind.${top?.kind}`) };
    if (this.state.ending) complain(error);
    else this.#say(explain(error, values), true);
  }

  /** Another tab may have played on. */
  async #catchUp() {
    const state = await get(`tables/${this.state.id}`).catch(() => null);
    if (state && state.version > this.state.version && !this.#busy) await this.#show(state);
  }

  #onKey(event) {
    const { target, key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input, select, dialog *")) return;
    const letter = key.toUpperCase();
    const isOnButton = target.matches("a, summary, button:not(.card)");
    const button = { S: "sort", U: "undo", H: "hint", P: "pass", ENTER: isOnButton ? null : "play" }[letter];
    if (event.repeat && key === "Enter") event.preventDefault();
    if (event.repeat || this.state.ending) return;
    if (button) this.buttons[button].click();
    else if (key === "Escape") this.#hand.select([]);
    else if (/^[0-9TJQKA]$/.test(letter)) this.#hand.cycle("01".includes(letter) ? "T" : letter);
    else return;
    event.preventDefault();
  }
}
