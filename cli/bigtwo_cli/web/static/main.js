// Shows the page that the address names.
import { homePage } from "./pages/home.js";
import { reviewPage } from "./pages/review.js";
import { scoresPage } from "./pages/scores.js";
import { tablePage } from "./pages/table.js";
import { failure } from "./parts/dialogs.js";
import { choice, h } from "./support/dom.js";
import { LANGUAGES, language, loadLanguages, setLanguage, t } from "./support/language.js";

const PAGES = { table: tablePage, review: reviewPage, scores: scoresPage };
const page = document.getElementById("page");
const trouble = document.getElementById("trouble");
let visit = new AbortController();

async function show() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const [name, ...parts] = location.hash.split("/").slice(1);
  showBar(name);
  trouble.textContent = "";
  document.querySelector("dialog")?.close();
  try {
    const { element, ready } = await (Object.hasOwn(PAGES, name) ? PAGES[name] : homePage)(signal, ...parts);
    if (signal.aborted) return;
    page.replaceChildren(element);
    if (document.activeElement === document.body) page.focus({ preventScroll: true });
    scrollTo(0, 0);
    ready?.();
  } catch (error) {
    if (signal.aborted) return;
    page.replaceChildren(h("section.panel.narrow", {}, failure(error, show)));
  }
}

function showBar(name) {
  const link = (to, key) =>
    h("a", { href: `#/${to}`, "aria-current": (name ?? "") === to ? "page" : null }, t(`nav.${key}`));
  const languages = choice(Object.entries(LANGUAGES), language(), async (code) => {
    setLanguage(code);
    await show();
    document.getElementById("language").focus();
  });
  Object.assign(languages, { id: "language", ariaLabel: t("nav.language") });
  document.title = t("game");
  document
    .getElementById("bar")
    .replaceChildren(
      h("a.brand", { href: "#/" }, h("img", { src: "icon.svg", alt: "" }), h("span", {}, t("game"))),
      h("nav", {}, link("", "play"), link("scores", "scores")),
      languages,
    );
}

/** The second half of a double click would press whatever the first had put under the pointer. */
function ignoreRepeats(event) {
  trouble.textContent = "";
  if (event.detail < 2 || !event.target.closest("a, button") || event.target.closest(".card, .transport")) return;
  event.preventDefault();
  event.stopPropagation();
}

// The server has put the token into a cookie, so it need not stay in the address or the history.
if (location.search) history.replaceState(null, "", location.pathname + location.hash);
await loadLanguages();
setLanguage(language());
addEventListener("hashchange", show);
addEventListener("click", ignoreRepeats, { capture: true });
show();
