// Where a player sets up a table, goes back to one, or opens deals to look at.
import { showRules } from "../parts/rules.js";
import { explain, get, post, upload } from "../support/api.js";
import { action, choice, field, fill, h, tick } from "../support/dom.js";
import { opponentName, rulesName, signed, t } from "../support/language.js";
import { preferences } from "../support/memory.js";
import { openRecords } from "./review.js";
import { openTable } from "./table.js";

const HOUSE = "house";
const LENGTHS = {
  open: {},
  one: { deals: 1 },
  four: { deals: 4 },
  ten: { deals: 10 },
  fifty: { target: 50 },
  hundred: { target: 100 },
};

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
    const usual = { opponent: home.guests[0] ?? "casual", length: "open", winnerLeads: false };
    this.chosen = { ...usual, ...offered, ...preferences.get("setup", {}) };
    // Rules that were newly named on the command line win over those of the last visit.
    if (this.chosen.offered !== JSON.stringify(options)) this.#choose({ ...offered, offered: JSON.stringify(options) });
    if (!this.opponents.includes(this.chosen.opponent)) this.chosen.opponent = usual.opponent;
  }

  playPanel() {
    const lengths = Object.keys(LENGTHS).map((key) => [key, t(`length.${key}`)]);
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
      this.#rulesRow,
      h("div.row", {}, field(t("home.length"), this.#choiceOf("length", lengths)), field(t("home.name"), name)),
      tick(t("home.winner_leads"), this.chosen.winnerLeads, (winnerLeads) => this.#choose({ winnerLeads })),
      this.#problem,
      h("button.primary.large", { id: "start" }, t("home.start")),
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
      openRecords((await post("watch", asked)).records, agents.value);
    };
    const open = async (file) => openRecords((await upload("records", file, this.home.limits.upload)).records);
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
    const explainRules = async () => showRules(await post("rule-facts", { rules: this.#rules() }));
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

  async #begin() {
    const { opponent, length, winnerLeads } = this.chosen;
    const player = preferences.get("player", "");
    openTable(
      await post("tables", { rules: this.#rules(), opponent, player, winner_leads: winnerLeads, ...LENGTHS[length] }),
    );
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
    };
    const [, year, month, day, hour, minute] = table.id.match(/^(....)(..)(..)-(..)(..)/);
    const about = [
      `${year}-${month}-${day} ${hour}:${minute}`,
      rulesName(table.preset),
      t("home.players_n", { n: table.players }),
      table.second_try ? t("table.second_try") : t("table.deal", { n: table.deal }),
      `${t("ending.total")} ${signed(table.total)}`,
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
      action("button.link", t("close"), close),
    );
    return item;
  };
  return (
    tables.length > 0 && h("section.panel", {}, h("h1", {}, t("home.tables")), h("ul.tables", {}, tables.map(row)))
  );
}
