// The expected score at each of a seat's choices, and the score that it got in the end.
import { svg } from "../support/dom.js";
import { signed, t } from "../support/language.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [360, 150, 34, 12, 10, 24];

function ticks(low, high, most) {
  const rough = (high - low) / most;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(1, power * [1, 2, 5, 10].find((factor) => factor * power >= rough));
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, place) => (first + place) * step);
}

/** `shown` is the turn that the board is about to show. A red bar rises from each mistake to what the best play had. */
export function graph({ choices, mistakes }, score, turns, shown, onPick) {
  const points = choices.map((choice) => [choice.turn, choice.expected]);
  if (score != null) points.push([turns + 1, score]);
  const values = [-1, 1, ...points.map(([, value]) => value), ...choices.map((one) => one.expected + one.loss)];
  const [low, high] = [Math.min(...values) - 0.5, Math.max(...values) + 0.5];
  const x = (turn) => LEFT + ((WIDTH - LEFT - RIGHT) * (turn - 1)) / Math.max(turns, 1);
  const y = (value) => TOP + ((HEIGHT - TOP - BOTTOM) * (high - value)) / (high - low);
  const level = (value) => [
    svg("line", { class: value ? "grid" : "zero", x1: LEFT, x2: WIDTH - RIGHT, y1: y(value), y2: y(value) }),
    svg("text", { class: "level", x: LEFT - 6, y: y(value) + 4 }, signed(value)),
  ];
  const dot = ({ turn, expected, loss }) => {
    const isMistake = mistakes.includes(turn);
    return svg(
      "g",
      { class: isMistake ? "dot bad" : "dot", onclick: () => onPick(turn) },
      isMistake && svg("line", { x1: x(turn), x2: x(turn), y1: y(expected), y2: y(expected + loss) }),
      isMistake && svg("circle", { class: "missed", cx: x(turn), cy: y(expected + loss), r: 3.5 }),
      svg("circle", { cx: x(turn), cy: y(expected), r: 4 }),
      svg("circle", { class: "target", cx: x(turn), cy: y(expected), r: 13 }),
    );
  };
  const told = points.map(([turn, value]) => t("graph.point", { turn, points: signed(value, 1) }));
  return svg(
    "svg",
    { class: "graph", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": told.join(t("semicolon")) },
    ticks(low, high, 5).map(level),
    ticks(1, turns + 1, 5).map((turn) => svg("text", { class: "turn", x: x(turn), y: HEIGHT - 6 }, turn)),
    svg("line", { class: "now", x1: x(shown), x2: x(shown), y1: TOP, y2: HEIGHT - BOTTOM }),
    svg("polyline", { points: points.map(([turn, value]) => `${x(turn)},${y(value)}`).join(" ") }),
    choices.map(dot),
    score != null && svg("rect", { class: "final", x: x(turns + 1) - 4, y: y(score) - 4, width: 8, height: 8 }),
  );
}
