// The page's words, in the chosen language.
import { preferences } from "./memory.js";

export const LANGUAGES = {
  en: "English",
  "zh-Hant": "繁體中文",
  "zh-HK": "繁體（香港）",
  "zh-Hans": "简体中文",
};
// Hong Kong has its own words for the game, and shares the rest.
const FILES = { "zh-HK": ["zh-Hant", "zh-HK"] };
let files = {};
let words = {};

export function language() {
  const chosen = preferences.get("language");
  if (Object.hasOwn(LANGUAGES, chosen)) return chosen;
  const wanted = navigator.languages.find((code) => /^(en|zh|yue)/i.test(code)) ?? "en";
  if (/^en/i.test(wanted)) return "en";
  if (/-hans/i.test(wanted)) return "zh-Hans";
  if (/^yue|-(hk|mo)/i.test(wanted)) return "zh-HK";
  return /-(tw|hant)/i.test(wanted) ? "zh-Hant" : "zh-Hans";
}

/** All at once, so that the language can change while the server is down. */
export async function loadLanguages() {
  const load = async (code) => [code, await (await fetch(`languages/${code}.json`)).json()];
  files = Object.fromEntries(await Promise.all(Object.keys(LANGUAGES).map(load)));
}

export function setLanguage(code) {
  words = Object.assign({}, ...(FILES[code] ?? [code]).map((name) => files[name]));
  preferences.set("language", code);
  document.documentElement.lang = code;
}

export const hasWords = (key) => Object.hasOwn(words, key);

/** A key that ends in ".one" is taken when `n` is 1. */
export function t(key, values = {}) {
  const text = (values.n === 1 ? words[`${key}.one`] : null) ?? words[key] ?? key;
  return text.replace(/{(\w+)}/g, (_, name) => values[name] ?? "");
}

export function signed(points, digits = 0) {
  const text = Math.abs(points).toFixed(digits);
  return Number(text) === 0 ? text : (points > 0 ? "+" : "−") + text;
}

export const opponentName = (key) => (hasWords(`level.${key}`) ? t(`level.${key}`) : key);
export const rulesName = (preset) => t(preset ? `preset.${preset}` : "preset.house");
