// Changes as table rows, with old and new values marked, and one change in full.
import { view } from "./api.js";
import { dialog, html } from "./dom.js";

/** @typedef {import("./api.js").Change} Change */
/** @typedef {import("./api.js").Column} Column */
/** @typedef {?string | undefined} Text */

const OPERATIONS = { I: "inserted", U: "updated", D: "deleted" };
/** How much of a value a table shows. */
const EXCERPT = 48;

/** @param {Text} text */
const value = (text) => text || html("span", { class: "blank" }, text === "" ? "empty" : "null");

/** Moves a place back that would cut a character in two. @param {string} text @param {number} at */
const between = (text, at) => ((text.codePointAt(at - 1) ?? 0) > 0xffff ? at - 1 : at);

/** Where `text` begins and ends to differ from `other`. @param {string} text @param {string} other */
function difference(text, other) {
  const shorter = Math.min(text.length, other.length);
  let [head, tail] = [0, 0];
  while (head < shorter && text[head] === other[head]) head++;
  while (head + tail < shorter && text.at(-1 - tail) === other.at(-1 - tail)) tail++;
  return { from: between(text, head), to: between(text, text.length - tail) };
}

/** Of a long value, the part where it begins to differ from `other`. @param {Text} text @param {Text} [other] */
function excerpt(text, other) {
  if (!text || text.length <= EXCERPT) return value(text);
  const start = between(text, Math.max(difference(text, other ?? "").from - 10, 0));
  const end = between(text, start + EXCERPT);
  return `${start > 0 ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`;
}

/** @param {"del" | "ins"} tag @param {Text} text @param {Text} other */
function inFull(tag, text, other) {
  const { from, to } = difference(text ?? "", other ?? "");
  const parts = text ? [text.slice(0, from), html("mark", {}, text.slice(from, to)), text.slice(to)] : value(text);
  return html(tag, { tabindex: 0 }, parts);
}

/** The key comes first, and then what changed. @param {Column[]} columns @param {Change[]} changes */
export function columnOrder(columns, changes) {
  const changed = new Set(changes.flatMap((change) => change.changed));
  const rank = (/** @type {number} */ i) => (columns[i]?.key ? 0 : changed.has(i) ? 1 : 2);
  return [...columns.keys()].sort((a, b) => rank(a) - rank(b));
}

/** @param {string} title @param {Column[]} columns @param {Change} change */
function showInFull(title, columns, change) {
  const { before, after, changed } = change;
  const entries = columnOrder(columns, [change]).map((i) => [
    html("dt", {}, columns[i]?.name),
    html(
      "dd",
      {},
      changed.includes(i)
        ? [inFull("del", before?.[i], after?.[i]), inFull("ins", after?.[i], before?.[i])]
        : value((after ?? before)?.[i]),
    ),
  ]);
  const list = html("dl", { class: "whole", tabindex: 0 }, entries);
  dialog(title, list, html("button", { autofocus: true }, "Close"));
  for (const mark of list.querySelectorAll("mark")) mark.parentElement?.scrollTo(0, mark.offsetTop - 40);
}

/** Names what changed, and opens the row in full. @param {Column[]} columns @param {Change} change @param {string} id */
export function operation(columns, change, id, word = OPERATIONS[change.op]) {
  const names = change.changed.map((i) => columns[i]?.name);
  const click = () => showInFull(`The ${word} row`, columns, change);
  return [
    html("button", { class: `op ${word}`, "data-id": id, title: "Show the row in full", click }, word),
    html("span", { class: "soft" }, names.slice(0, 3).join(", "), names.length > 3 && ` and ${names.length - 3} more`),
  ];
}

/** @param {number[]} order @param {Change} change */
export function cells(order, { before, after, changed }) {
  return order.map((i) =>
    changed.includes(i)
      ? [html("del", {}, excerpt(before?.[i], after?.[i])), html("ins", {}, excerpt(after?.[i], before?.[i]))]
      : excerpt((after ?? before)?.[i]),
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
