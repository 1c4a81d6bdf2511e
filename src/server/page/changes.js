// Changes as table rows, with old and new values marked.
import { view } from "./api.js";
import { html } from "./dom.js";

/** @typedef {import("./api.js").Change} Change */
/** @typedef {import("./api.js").Column} Column */

const OPERATIONS = { I: "inserted", U: "updated", D: "deleted" };

/** @param {?string | undefined} text */
export const value = (text) => text || html("span", { class: "blank" }, text === "" ? "empty" : "null");

/** @param {Change} change */
export const operation = ({ op }) => html("span", { class: `op ${OPERATIONS[op]}` }, OPERATIONS[op]);

/** @param {Change} change */
export function cells({ before, after, changed }) {
  return (after ?? before ?? []).map((text, i) =>
    changed.includes(i) ? [html("del", {}, value(before?.[i])), html("ins", {}, value(text))] : value(text),
  );
}

/** @param {string} feed @param {Column[]} columns @param {Change} change */
export function historyLink(feed, columns, { before, after }) {
  const key = new URLSearchParams();
  for (const [i, text] of (after ?? before ?? []).entries()) {
    if (columns[i]?.key && text !== null) key.set(`key.${columns[i].name}`, text);
  }
  // A key that is all NULL has no options, and must still differ from the empty form.
  return html("a", { href: `${view(feed, "history")}?${String(key) || "null"}` }, "History");
}
