const byId = (id) => document.getElementById(id);
const games = JSON.parse(byId("games").textContent);
const SUITS = { D: "♦", C: "♣", H: "♥", S: "♠" };

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function card([rank, suit]) {
  return element("span", "DH".includes(suit) ? "card red" : "card", (rank === "T" ? "10" : rank) + SUITS[suit]);
}

function seatRow(game, seat, turns) {
  const gone = turns.flatMap((turn) => turn.play.split(" "));
  const trick = turns.slice(
    Math.max(
      0,
      turns.findLastIndex((turn) => turn.leads),
    ),
  );
  const latest = trick.findLast((turn) => turn.seat === seat)?.play;
  const score = game.scores[seat];
  const outcome = turns.length === game.turns.length ? ` (${score > 0 ? "+" : ""}${score})` : "";
  return element(
    "div",
    turns.at(-1)?.seat === seat ? "seat moved" : "seat",
    element("div", "name", `${seat}: ${game.agents[seat]}${outcome}`),
    element(
      "div",
      "hand",
      ...game.hands[seat]
        .split(" ")
        .filter((name) => !gone.includes(name))
        .map(card),
    ),
    element("div", "played", ...(!latest ? [] : latest === "pass" ? ["pass"] : latest.split(" ").map(card))),
  );
}

function show(step) {
  const game = games[byId("game").value];
  const turns = game.turns.slice(0, Math.max(0, step));
  const last = turns.at(-1);
  const deed = last && (last.play === "pass" ? "passes" : `${last.leads ? "leads" : "plays"} ${last.play}`);
  Object.assign(byId("turn"), { max: game.turns.length, value: turns.length });
  byId("back").disabled = !last;
  byId("next").disabled = turns.length === game.turns.length;
  byId("status").textContent = last
    ? `Turn ${turns.length} of ${game.turns.length}: seat ${last.seat} ${deed}`
    : `As dealt: seat ${game.turns[0].seat} leads`;
  byId("seats").replaceChildren(...game.hands.map((_, seat) => seatRow(game, seat, turns)));
}

const move = (steps) => show(byId("turn").valueAsNumber + steps);
byId("game").append(...games.map((game, number) => new Option(game.title, number)));
byId("game").onchange = () => show(0);
byId("turn").oninput = () => move(0);
byId("back").onclick = () => move(-1);
byId("next").onclick = () => move(1);
document.onkeydown = (event) => {
  const steps = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (steps && !event.altKey) {
    event.preventDefault();
    move(steps);
  }
};
show(0);
