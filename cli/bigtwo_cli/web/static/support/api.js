// Speaks to the server.
import { hasWords, language, t } from "./language.js";

export class Refusal extends Error {
  constructor({ error, cause, ...details }) {
    super(error);
    Object.assign(this, { reason: cause, details });
  }
}

async function send(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Refusal({ cause: "offline" });
  });
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  throw new Refusal(reply ?? { error: response.statusText, cause: { 200: "offline", 403: "token" }[response.status] });
}

export const get = (path) => send(path);

export const post = (path, body) =>
  send(path, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });

export function upload(path, file, mostBytes) {
  if (file.size > mostBytes) throw new Refusal({ cause: "too_large" });
  return send(path, { method: "POST", body: file });
}

/** For a failed request that has no place of its own on the page. */
export function complain(error) {
  if (!(error instanceof Refusal)) throw error;
  document.getElementById("trouble").textContent = explain(error);
}

/** An error in the player's language. The server words the finer points of a wrong file in English only. */
export function explain({ reason, message, details }, values = {}) {
  if (hasWords(`refusal.${reason}`)) return t(`refusal.${reason}`, values);
  const summary = t(hasWords(`fault.${reason}`) ? `fault.${reason}` : "fault.other", details);
  if (language() === "en") return `${summary} ${t("fault.details")} ${message}`;
  return (details?.line ? t("fault.line", details) : "") + summary + t("fault.details");
}
