// Where a player sets up a table, goes back to one, or opens deals to look at.
import { askFirst } from "../parts/dialogs.js";
import { tallied } from "../parts/ending.js";
import { showRules } from "../parts/rules.js";
import { explain, get, post, upload } from "../support/api.js";
import { action, choice, field, fill, h, tick } from "../support/dom.js";
import { opponentName, rulesName, t } from "../support/language.js";
import { preferences } from "../support/memory.js";
import { openDeals } from "../support/opened.js";
import { openTable } from "./table.js";

const HOUSE = "house";
const MATCH = { ends: "never", deals: 4, target: 100, tally: "scores" };

export async function homePage() {
  const home = await get("home");
  const setup = new Setup(home);
  const side = h("div.side", {}, tableList(home.tables), setup.studyPanel());
  return { element: h("div.home", {}, setup.playPanel(), side) };
}

class Setup {
  #problem = h("p.problem", { role: "alert" });
  #rulesRow = h("div.row");
  #busy = false;

  constructor(home) {
    this.home = home;
    this.opponents = [...home.levels, ...home.guests];
    const { preset, options } = home.rules;
    const offered = { rules: preset ?? HOUSE, players: options.players, house: preset ? null : options };
    const usual = { opponent: home.guests[0] ?? "casual", winnerLeads: false, ...MATCH };
    this.chosen = { ...usual, ...offered, ...preferences.get("setup", {}) };
    // Rules that were newly named on the command line win over those of the last visit.
    if (this.chosen.offered !== JSON.stringify(options)) this.#choose({ ...offered, offered: JSON.stringify(options) });
    if (!this.opponents.includes(this.chosen.opponent)) this.chosen.opponent = usual.opponent;
  }

  playPanel() {
    const tallies = ["scores", "penalties"].map((key) => [key, t(`tally.${key}`)]);
    const name = h("input", {
      id: "player",
      maxlength: this.home.limits.name,
      value: preferences.get("player", ""),
      placeholder: t("you"),
      autocomplete: "nickname",
      oninput: () => preferences.set("player", name.value),
    });
    const onsubmit = (event) => {
      event.preventDefault();
      this.#try(() => this.#begin(), this.#problem);
    };
    this.#showRules();
    return h(
      "form.panel.setup",
      { onsubmit },
      h("h1", {}, t("home.new_table")),
      this.#levels(),
      h(
        "div.terms",
        {},
        this.#rulesRow,
        this.#length(),
        h("div.row", {}, field(t("home.tally"), this.#choiceOf("tally", tallies)), field(t("home.name"), name)),
        tick(t("home.winner_leads"), this.chosen.winnerLeads, (winnerLeads) => this.#choose({ winnerLeads })),
      ),
      h("div.start", {}, this.#problem, h("button.primary.large", { id: "start" }, t("home.start"))),
    );
  }

  studyPanel() {
    const problem = h("p.problem", { role: "alert" });
    const agents = choice(
      this.opponents.map((key) => [key, opponentName(key)]),
      this.home.guests[0] ?? "expert",
    );
    const watch = async () => {
      const asked = { rules: this.#rules(), agent: agents.value, opponent: this.chosen.opponent };
      openDeals({ ...(await post("watch", asked)), watched: agents.value });
    };
    let path = "records";
    const winnerLed = tick(t("home.winner_led"), false, (checked) => {
      path = checked ? "records/winner-leads" : "records";
    });
    const open = async (file) => openDeals(await upload(path, file, this.home.limits.upload));
    return h(
      "section.panel",
      {},
      h("h1", {}, t("home.study")),
      h("p.note", {}, t("home.watch_note")),
      h(
        "div.row.bottom",
        {},
        field(t("home.agent"), agents),
        action("button", t("home.watch"), () => this.#try(watch, problem), { id: "watch" }),
      ),
      h("p.note", {}, t("home.records_note")),
      Object.assign(winnerLed, { id: "winner-led" }),
      this.#fileButton("records", t("home.open_records"), open, problem),
      problem,
    );
  }

  #levels() {
    const level = (key, place) => {
      const isLevel = place < this.home.levels.length;
      const checked = key === this.chosen.opponent;
      const onchange = () => this.#choose({ opponent: key });
      return h(
        "label.level",
        {},
        h("input", { type: "radio", name: "opponent", value: key, checked, onchange }),
        h("strong", {}, opponentName(key)),
        h("span.note", {}, t(isLevel ? `level.${key}.note` : "home.guest")),
        isLevel && h("span.stars", { "aria-hidden": true }, "★".repeat(place + 1)),
      );
    };
    return h("fieldset", {}, h("legend", {}, t("home.opponents")), this.opponents.map(level));
  }

  #length() {
    const oninput = () => amount.validity.valid && this.#choose({ [this.chosen.ends]: amount.valueAsNumber });
    const amount = h("input", { id: "amount", type: "number", min: 1, required: true, oninput });
    const place = h("div");
    const showAmount = () => {
      const { ends } = this.chosen;
      if (ends !== "never") Object.assign(amount, { max: this.home.limits[ends], value: this.chosen[ends] });
      fill(place, ends !== "never" && field(t(`length.${ends}.amount`), amount));
    };
    const ends = ["never", "deals", "target"].map((key) => [key, t(`length.${key}`)]);
    showAmount();
    return h("div.row", {}, field(t("home.length"), this.#choiceOf("ends", ends, showAmount)), place);
  }

  #showRules() {
    const { house, rules } = this.chosen;
    const presets = [
      ...this.home.presets.map((name) => [name, rulesName(name)]),
      ...(house ? [[HOUSE, rulesName()]] : []),
    ];
    const players = this.#choiceOf(
      "players",
      [2, 3, 4].map((n) => [n, t("home.players_n", { n })]),
    );
    const picker = this.#choiceOf("rules", presets, () => fixPlayers());
    const fixPlayers = () => {
      players.disabled = this.chosen.rules === HOUSE;
      players.value = players.disabled ? house.players : this.chosen.players;
    };
    const read = async (file) => {
      this.#choose({ rules: HOUSE, house: (await upload("rules", file, this.home.limits.upload)).options });
      this.#showRules();
      this.#rulesRow.querySelector("select").focus();
    };
    const explainRules = async () => showRules(await post("rule-facts", { rules: this.#rules() }), this.#terms());
    picker.value = rules;
    fixPlayers();
    fill(
      this.#rulesRow,
      field(t("home.rules"), picker),
      field(t("home.players"), players),
      h(
        "div.links",
        {},
        action("button.link", t("home.read_rules"), () => this.#try(explainRules, this.#problem), { id: "explain" }),
        this.#fileButton("house", t("home.house_rules"), read, this.#problem, "button.link"),
      ),
    );
  }

  #choiceOf(key, options, after) {
    const onChange = (value) => {
      this.#choose({ [key]: value });
      after?.();
    };
    return Object.assign(choice(options, this.chosen[key], onChange), { id: key });
  }

  #fileButton(id, label, onFile, problem, selector = "button") {
    const onchange = async () => {
      if (input.files.length) await this.#try(() => onFile(input.files[0]), problem);
      input.value = "";
    };
    const input = h("input", { id, type: "file", hidden: true, onchange });
    return [action(selector, label, () => input.click()), input];
  }

  #choose(changes) {
    preferences.set("setup", Object.assign(this.chosen, changes));
  }

  #rules() {
    const { rules, players, house } = this.chosen;
    return rules === HOUSE ? house : { base: rules, players: Number(players) };
  }

  #terms() {
    const { ends, tally, winnerLeads } = this.chosen;
    return { tally, winner_leads: winnerLeads, ...(ends !== "never" && { [ends]: this.chosen[ends] }) };
  }

  async #begin() {
    const player = preferences.get("player", "");
    openTable(await post("tables", { rules: this.#rules(), opponent: this.chosen.opponent, player, ...this.#terms() }));
  }

  /** One at a time, so that a double click sets up one table. */
  async #try(work, problem) {
    if (this.#busy) return;
    this.#busy = true;
    document.body.classList.add("waiting");
    problem.textContent = "";
    try {
      await work();
    } catch (error) {
      problem.textContent = explain(error);
      problem.scrollIntoView({ block: "nearest" });
    }
    document.body.classList.remove("waiting");
    this.#busy = false;
  }
}

function tableList(tables) {
  const row = (table) => {
    const close = async () => {
      await post(`tables/${table.id}/close`, { version: table.version });
      item.remove();
      document.getElementById("page").focus({ preventScroll: true });
    };
    const [, year, month, day, hour, minute] = table.id.match(/^(....)(..)(..)-(..)(..)/);
    const about = [
      `${year}-${month}-${day} ${hour}:${minute}`,
      rulesName(table.preset),
      t("home.players_n", { n: table.players }),
      table.second_try ? t("table.second_try") : t("table.deal", { n: table.deal }),
      `${t("ending.total")} ${tallied(table, table.totals[table.seat])}`,
    ];
    const item = h(
      "li",
      {},
      h(
        "a",
        { href: `#/table/${table.id}` },
        h(
          "strong",
          {},
          t("home.against", { player: table.player || t("you"), opponent: opponentName(table.opponent) }),
        ),
        h("span.note", {}, about.map((part) => part.replaceAll(" ", "\u00a0")).join(" · ")),
      ),
      table.open && h("span.mark.next", {}, t("home.in_play")),
      action("button.link", t("close"), () =>
        askFirst(t("home.close"), t("home.close_note"), t("home.close_yes"), close),
      ),
    );
    return item;
  };
  return (
    tables.length > 0 &&
    h("section.panel.own-tables", {}, h("h1", {}, t("home.tables")), h("ul.tables", {}, tables.map(row)))
  );
}
