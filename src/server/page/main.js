// Shows the view that the address names, and keeps it fresh.
import { Refusal } from "./api.js";
import { html, show } from "./dom.js";
import { feedView } from "./feed.js";
import { historyView } from "./history.js";
import { overview } from "./overview.js";
import { notice } from "./parts.js";
import { requestView } from "./request.js";

const REFRESH_EVERY = 5000;

const [main, crumbs, linkState] = /** @type {[HTMLElement, HTMLElement, HTMLElement]} */ (
  ["main", "crumbs", "link-state"].map((id) => document.getElementById(id))
);
const problem = html("div", { role: "alert" });
let visit = 0;

/** @param {unknown} error */
function report(error) {
  if (error instanceof Refusal) show(problem, notice("red", error.message));
  else show(linkState, "No answer from the server. What you see may be out of date.");
}

function chosenView() {
  const [place = "", query] = location.hash.slice(2).split("?");
  const [feed, part] = place.split("/").map(decodeURIComponent);
  const options = new URLSearchParams(query);
  if (!feed) return overview();
  if (!part) return feedView(feed, options);
  return part === "history" ? historyView(feed, options) : requestView(feed, part);
}

async function open() {
  const mine = ++visit;
  const view = chosenView();
  document.title = `${view.title} · anydelta`;
  show(crumbs, view.crumbs);
  show(problem);
  main.replaceChildren(problem, html("div", {}, view.content));
  if (mine > 1) main.focus({ preventScroll: true });
  scrollTo(0, 0);
  for (let first = true; mine === visit; first = false) {
    try {
      // A refresh under an open dialog would take away the button that the focus returns to.
      if (first || !(document.hidden || document.querySelector("dialog"))) {
        await view.refresh();
        show(linkState);
      }
    } catch (error) {
      if (mine === visit) report(error);
    }
    await new Promise((resolve) => setTimeout(resolve, REFRESH_EVERY));
  }
}

addEventListener("hashchange", open);
addEventListener("unhandledrejection", (event) => report(event.reason));
addEventListener("keydown", (event) => {
  const search = /** @type {?HTMLElement} */ (document.querySelector("input[type=search]"));
  if (event.key !== "/" || !search || event.target === search) return;
  event.preventDefault();
  search.focus();
});
open();
