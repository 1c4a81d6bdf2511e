// Shows the view that the address names, keeps it fresh, and says how old it is.
import { explain, pause } from "./api.js";
import { html, keepPlace, show } from "./dom.js";
import { feedView } from "./feed.js";
import { historyView } from "./history.js";
import { overview } from "./overview.js";
import { ago, clock, notice } from "./parts.js";
import { requestView } from "./request.js";

const REFRESH_EVERY = 5000;
const OLD_AFTER = 15_000;
const KEPT_VISITS = 20;

/**
 * @typedef {{view: import("./api.js").View, content: HTMLElement, failure: string, updated?: number,
 *   server?: import("./api.js").Server, top?: number, returnToPlace?: () => void}} Visit
 */

const [main, crumbs, age, warnings] = /** @type {[HTMLElement, HTMLElement, HTMLElement, HTMLElement]} */ (
  ["main", "crumbs", "age", "warnings"].map((id) => document.getElementById(id))
);
/** By address, so that going back finds a view as it was left. @type {Map<string, Visit>} */
const visits = new Map();
/** @type {Visit | undefined} */
let current;
let round = 0;

function showFreshness() {
  if (!current) return;
  const { failure, updated, server } = current;
  const elapsed = updated === undefined ? 0 : Math.abs(Date.now() - updated);
  const problem = failure || (elapsed > OLD_AFTER ? "Waiting for the server." : "");
  document.body.classList.toggle("old", problem !== "");
  show(
    age,
    server?.may_act === false && html("b", {}, "This token only reads"),
    updated ? `Updated ${ago(elapsed / 1000)}` : !failure && "Loading…",
  );
  show(
    warnings,
    problem &&
      notice("red", problem, updated ? ` What you see is from ${clock(updated)}, and may be out of date.` : ""),
    server?.project_error &&
      notice(
        "red",
        `The project file has a mistake, so the server keeps its earlier settings: ${server.project_error}`,
      ),
  );
}

/** Ends the round that was under way, and begins one for the present view. */
async function keepFresh() {
  const [mine, visit] = [++round, current];
  while (visit && mine === round) {
    try {
      Object.assign(visit, { server: await visit.view.refresh(), updated: Date.now(), failure: "" });
    } catch (error) {
      visit.failure = explain(error);
    }
    showFreshness();
    do await pause(REFRESH_EVERY);
    while (document.hidden && mine === round);
  }
}

function chosenView() {
  const [place = "", query] = location.hash.slice(2).split("?");
  const [feed, part] = place.split("/").map(decodeURIComponent);
  const options = new URLSearchParams(query);
  if (!feed) return overview();
  if (!part) return feedView(feed, options);
  return part === "history" ? historyView(feed, options) : requestView(feed, part);
}

/** @returns {Visit} */
function chosenVisit() {
  const address = location.hash || "#/";
  const view = visits.get(address)?.view ?? chosenView();
  const visit = visits.get(address) ?? { view, content: html("div", {}, view.content), failure: "" };
  visits.delete(address);
  visits.set(address, visit);
  for (const oldest of [...visits.keys()].slice(0, -KEPT_VISITS)) visits.delete(oldest);
  return visit;
}

function open() {
  const left = current;
  if (left) Object.assign(left, { returnToPlace: keepPlace(left.content), top: scrollY });
  document.querySelector("dialog")?.close();
  current = chosenVisit();
  document.title = `${current.view.title} · anydelta`;
  show(crumbs, current.view.crumbs);
  main.replaceChildren(current.content);
  showFreshness();
  if (left) main.focus({ preventScroll: true });
  scrollTo(0, current.top ?? 0);
  current.returnToPlace?.();
  keepFresh();
}

history.scrollRestoration = "manual";
addEventListener("hashchange", open);
document.addEventListener("visibilitychange", () => document.hidden || keepFresh());
addEventListener("unhandledrejection", (event) => {
  if (current) current.failure = explain(event.reason);
  showFreshness();
});
addEventListener("keydown", (event) => {
  const search = /** @type {?HTMLElement} */ (document.querySelector("input[type=search]"));
  if (event.key !== "/" || !search || event.target === search) return;
  event.preventDefault();
  search.focus();
});
setInterval(showFreshness, 1000);
open();
