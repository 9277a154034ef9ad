// The player's cards, which are chosen by tap, click or keyboard.
import { fill, h } from "../support/dom.js";
import { t } from "../support/language.js";
import { cardFace, cardName } from "./cards.js";

const MOST_IN_A_NARROW_ROW = 9;

/** Lays out elements for cards in one row, or on a phone in as many rows as keep each card easy to tap. */
export function layOut(element, cards) {
  const rows = Math.ceil(cards.length / MOST_IN_A_NARROW_ROW);
  // It keeps its height as cards go, so that the buttons below it stay where they are.
  element.style.setProperty("--rows", Math.max(rows, element.style.getPropertyValue("--rows"), 1));
  element.style.setProperty("--count", Math.max(cards.length, 2));
  element.style.setProperty("--narrow-count", Math.max(Math.ceil(cards.length / rows) || 0, 2));
  return fill(element, cards);
}

export class Hand {
  selected = new Set();
  #buttons = new Map();
  #legal = null;
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    this.element = h("div.hand", { role: "toolbar", "aria-label": t("table.hand") });
    this.element.addEventListener("keydown", (event) => this.#moveFocus(event));
  }

  /** `legal` lists the plays that may be made, or is null while it is another seat's turn. */
  show(cards, legal) {
    this.#legal = legal;
    if (cards.join() !== [...this.#buttons.keys()].join()) this.#deal(cards);
    this.#mark();
  }

  select(cards) {
    this.selected = new Set(cards);
    this.#mark();
    this.#onChange();
  }

  /** Adds the next card of a rank, playable ones first. Once all of them are chosen, it puts them back. */
  cycle(rank) {
    const left = [...this.#buttons].filter(([card]) => card[0] === rank && !this.selected.has(card));
    const [next] = [":not(.dim, .shaded)", ".shaded", ".dim"].flatMap((kind) =>
      left.filter(([, one]) => one.matches(kind)),
    );
    this.select(next ? [...this.selected, next[0]] : [...this.selected].filter((card) => card[0] !== rank));
    this.focus();
  }

  focus() {
    this.element.querySelector('[tabindex="0"]')?.focus({ preventScroll: true });
  }

  #deal(cards) {
    const hadFocus = this.element.contains(document.activeElement);
    this.selected = new Set(cards.filter((card) => this.selected.has(card)));
    this.#buttons = new Map(cards.map((card, place) => [card, this.#button(card, place)]));
    layOut(this.element, [...this.#buttons.values()]);
    if (hadFocus) this.focus();
  }

  #button(card, place) {
    const onclick = () => {
      const others = [...this.selected].filter((chosen) => chosen !== card);
      this.select(this.selected.has(card) ? others : [...others, card]);
      this.#buttons.get(card).focus({ preventScroll: true }); // Safari does not focus a button that is clicked.
    };
    const onfocus = ({ target }) => {
      for (const button of this.#buttons.values()) button.tabIndex = button === target ? 0 : -1;
    };
    const attributes = { type: "button", "data-card": card, tabindex: place ? -1 : 0, onclick, onfocus };
    return h("button.card", attributes, cardFace(card));
  }

  /** Dims the cards that are in no legal play, and shades those that do not go with the cards already chosen. */
  #mark() {
    const fitting = this.#legal?.filter((play) => [...this.selected].every((card) => play.cards.includes(card)));
    const [usable, matching] = [this.#legal, fitting].map((plays) => new Set(plays?.flatMap((play) => play.cards)));
    for (const [card, button] of this.#buttons) {
      const isDim = this.#legal !== null && !usable.has(card);
      button.classList.toggle("dim", isDim);
      button.classList.toggle("shaded", usable.has(card) && !matching.has(card) && !this.selected.has(card));
      button.ariaPressed = String(this.selected.has(card));
      button.ariaLabel = isDim ? t("table.unplayable", { card: cardName(card) }) : cardName(card);
    }
  }

  #moveFocus(event) {
    const buttons = [...this.#buttons.values()];
    const place = buttons.indexOf(document.activeElement);
    const target = { ArrowLeft: place - 1, ArrowRight: place + 1, Home: 0, End: -1 }[event.key];
    if (target === undefined || event.altKey) return;
    event.preventDefault();
    buttons.at(target % buttons.length).focus();
  }
}
