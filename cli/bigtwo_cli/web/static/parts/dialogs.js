// Where the page asks the player something.
import { explain } from "../support/api.js";
import { action, h } from "../support/dom.js";
import { t } from "../support/language.js";

export function showDialog(title, content, leave = t("close")) {
  const heading = h("form.heading", { method: "dialog" }, h("h1", { id: "asked" }, title), h("button", {}, leave));
  const dialog = h("dialog.panel", { "aria-labelledby": "asked", onclose: () => dialog.remove() }, heading, content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function failure(error, again) {
  return h("div.failure", {}, h("p.problem", { role: "alert" }, explain(error)), action("button", t("retry"), again));
}

/** The focus begins on the button that does nothing. */
export function askFirst(question, note, label, deed) {
  const agree = () => {
    dialog.close();
    return deed();
  };
  const content = [h("p", {}, note), action("button.primary", label, agree, { id: "agree" })];
  const dialog = showDialog(question, content, t("cancel"));
}
