// Speaks to the server.
import { hasWords, t } from "./language.js";

export class Refusal extends Error {
  constructor({ error, cause, card }) {
    super(error);
    Object.assign(this, { reason: cause, card });
  }
}

async function send(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Refusal({ cause: "offline" });
  });
  if (response.ok) return response.json();
  const cause = response.status === 403 ? "token" : "";
  throw new Refusal(await response.json().catch(() => ({ error: response.statusText, cause })));
}

export const get = (path) => send(path);

export const post = (path, body) =>
  send(path, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });

export function upload(path, file, mostBytes) {
  if (file.size > mostBytes) throw new Refusal({ cause: "too_large" });
  return send(path, { method: "POST", body: file });
}

/** An error in the player's language. The details of a wrong file come from the server, in English. */
export function explain(error, values = {}) {
  const key = `refusal.${error.reason}`;
  return hasWords(key) ? t(key, values) : t("refusal.other", { message: error.message });
}
