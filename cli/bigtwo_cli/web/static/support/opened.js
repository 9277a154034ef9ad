// Deals from a file, or that were watched. The tab keeps the latest, so that a reload or Back finds them.
import { Refusal } from "./api.js";
import { opponentName, t } from "./language.js";
import { thisTab } from "./memory.js";

const MOST_LETTERS = 1_000_000; // Of the earlier ones. A browser stores about five million.
const LONG_NAME = 10;

/** `watched`, if it is among them, is the agent that played seat 0. */
export function openDeals(deals) {
  const earlier = thisTab.get("opened", []);
  const id = `file${Date.now()}`;
  while (JSON.stringify(earlier).length > MOST_LETTERS) earlier.shift();
  thisTab.set("opened", [...earlier, { id, ...deals }]);
  location.hash = `#/review/${id}/1`;
}

export function openedDeal(id, number) {
  const { records, extras, bad, watched } = thisTab.get("opened", []).find((deals) => deals.id === id) ?? {};
  const record = records?.[number - 1];
  if (!record) throw new Refusal({ cause: "no_file" });
  const seat = firstSeat(records, number - 1);
  return {
    record,
    seat,
    names: namesIn(record, watched),
    deals: records.length,
    watched,
    bad,
    ...extras?.[number - 1],
  };
}

/** Names that are the same, or would be once they are shortened, get their seat's number. */
function namesIn({ hands, agents }, watched) {
  const given = hands.map((_, seat) => agents?.[seat] || t("review.seat_n", { seat }));
  const worded = (name) => (name === "you" ? t("you") : watched ? opponentName(name) : name);
  const start = (name) => (name.length > LONG_NAME ? name.slice(0, 3) : name);
  const isShared = (name) => given.filter((other) => start(other) === start(name)).length > 1;
  return given.map((name, seat) => worded(name) + (isShared(name) ? ` ${seat}` : ""));
}

/** An evaluation seats the agent that it measures in seat 0 first, and moves it on by one seat for each game. */
function firstSeat(records, place) {
  const { hands, agents } = records[place];
  const known = [...hands.keys()].filter((seat) => hands[seat] !== null);
  const seatsOf = (name) => known.filter((seat) => name && agents?.[seat] === name);
  const alone = new Set(agents).size === 2 && hands.length > 2 && agents.find((name) => seatsOf(name).length === 1);
  const seats = seatsOf(alone || records[0].agents?.[0]);
  return seats.find((seat) => seat === place % hands.length) ?? seats[0] ?? known[0] ?? 0;
}
