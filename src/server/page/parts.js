// The pieces that several views share.
import { html } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */

export const KINDS = /** @type {const} */ (["inserted", "updated", "deleted"]);
/** @type {Record<string, string>} */
export const LIGHTS = { red: "Failing", yellow: "Waiting", idle: "Not run", green: "Healthy" };

/** @param {number} value */
export const number = (value) => value.toLocaleString("en-US");
/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
/** @param {string} iso */
export const time = (iso) => iso.replace("T", " ").replace("Z", "");
/** @param {number} milliseconds */
export const took = (milliseconds) =>
  milliseconds < 120_000 ? `${(milliseconds / 1000).toFixed(2)} s` : span(milliseconds / 1000);
/** @param {?number} seconds */
export const ago = (seconds) => (seconds === null ? "never" : `${span(seconds)} ago`);

/** @param {number} seconds */
export function span(seconds) {
  if (seconds >= 172_800) return `${Math.floor(seconds / 86_400)} d`;
  if (seconds >= 7200) return `${Math.floor(seconds / 3600)} h`;
  return seconds >= 120 ? `${Math.floor(seconds / 60)} min` : `${Math.floor(seconds)} s`;
}

/** @param {import("./api.js").Feed} feed */
export function nextRun(feed) {
  if (feed.busy) return light("busy", "Running");
  return feed.due_seconds === null ? html("span", { class: "soft" }, "on request") : `in ${span(feed.due_seconds)}`;
}

/** Shape and word carry the meaning as well as colour. @param {string} colour @param {string} label */
export const light = (colour, label) => html("span", { class: `light ${colour}` }, label);

/** Of a request or a target. @param {string} status */
export function statusLight(status) {
  /** @type {Record<string, string>} */
  const colours = { staged: "yellow", behind: "yellow", running: "busy", new: "idle" };
  return light(colours[status] ?? status, status);
}

/** @param {import("./api.js").Counts} of */
export function counts(of) {
  const signs = { inserted: "+", updated: "~", deleted: "−" };
  const parts = KINDS.filter((kind) => of[kind] > 0).map((kind) =>
    html("span", { class: kind, title: kind }, signs[kind] + number(of[kind])),
  );
  return parts.length > 0 ? html("span", { class: "counts" }, parts) : html("span", { class: "soft" }, "no changes");
}

/** @param {string} colour @param {Child[]} content */
export const notice = (colour, ...content) => html("div", { class: `notice ${colour}` }, content);

/** A fault, with the way out that this page offers. @param {string} error @param {Child} approval */
export const fault = (error, approval) =>
  notice("red", approval ? error.replace("add --allow-mass-delete", "approve it") : error, approval);

/** @param {string} title @param {Child} tools @param {Child[]} content */
export function card(title, tools, ...content) {
  const head = html("div", { class: "head" }, html("h2", {}, title), html("span", { class: "push" }), tools);
  return html("section", { class: "card" }, head, content);
}

/** Entries with no value are left out. @param {Record<string, Child>} entries */
export function facts(entries) {
  const present = Object.entries(entries).filter(([, value]) => value);
  return html(
    "dl",
    { class: "card facts" },
    present.map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value))),
  );
}

/** @typedef {{name: string, number?: boolean, cut?: boolean, unseen?: boolean}} Heading */

/** The first cell heads its row. @param {string} label @param {Heading[]} headings @param {Child[][]} rows */
export function table(label, headings, rows, style = "") {
  const classOf = (/** @type {number} */ i) => (headings[i]?.number ? "number" : headings[i]?.cut && "cut");
  const head = headings.map((heading, i) =>
    html(
      "th",
      { scope: "col", class: classOf(i) },
      heading.unseen ? html("span", { class: "unseen" }, heading.name) : heading.name,
    ),
  );
  const cell = (/** @type {Child} */ content, /** @type {number} */ i) =>
    html(
      i === 0 ? "th" : "td",
      { scope: i === 0 && "row", class: classOf(i), title: headings[i]?.cut && typeof content === "string" && content },
      content,
    );
  const body = rows.map((cells) => html("tr", {}, cells.map(cell)));
  return html(
    "div",
    { class: "scroll", role: "region", "aria-label": label, "data-id": label, tabindex: 0 },
    html("table", { class: style }, html("thead", {}, html("tr", {}, head)), html("tbody", {}, body)),
  );
}
