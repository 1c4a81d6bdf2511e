// Pages through a request's changes, or those that the guard stopped, a hundred at a time.
import { call, explain, Refusal, route } from "./api.js";
import { cells, columnOrder, historyLink, operation } from "./changes.js";
import { html, show } from "./dom.js";
import { card, notice, number, table } from "./parts.js";

/** @typedef {import("./api.js").FeedRequest} FeedRequest */

/** @param {FeedRequest} request */
export const wasStopped = (request) => request.status !== "green" && request.refused_deletes > 0;

/** @param {string} feed @param {FeedRequest} request */
export async function changeList(feed, request) {
  const area = html("div");
  const stopped = wasStopped(request);
  const { inserted, updated, deleted } = stopped ? request.refused : request;
  const title = stopped ? `What request ${request.request} would have changed` : "Changes";
  /** @type {[string, string, number][]} */
  const kinds = [
    ["", "All", inserted + updated + deleted],
    ["I", "Inserted", inserted],
    ["U", "Updated", updated],
    ["D", "Deleted", deleted],
  ];

  /** @param {string} op @param {string[]} trail the cursors of the pages after the first, up to this one */
  async function turnTo(op, trail) {
    const query = new URLSearchParams({ op, whole: "true", ...(trail.length > 0 && { cursor: trail.at(-1) }) });
    /** @type {{columns: import("./api.js").Column[], changes: import("./api.js").Change[], next: ?string}} */
    const { columns, changes, next } = await call(`${route(feed, "requests", request.request, "changes")}?${query}`);
    const tools = [
      kinds.map(([code, label, count]) =>
        html(
          "button",
          { class: "small", "aria-pressed": String(code === op), disabled: count === 0, click: () => turnTo(code, []) },
          `${label} ${number(count)}`,
        ),
      ),
      html("span", { class: "soft" }, `Page ${trail.length + 1}`),
      html(
        "button",
        { class: "small", disabled: trail.length === 0, click: () => turnTo(op, trail.slice(0, -1)) },
        "Previous",
      ),
      html("button", { class: "small", disabled: !next, click: () => turnTo(op, [...trail, next ?? ""]) }, "Next"),
    ];
    const keyed = columns.some((column) => column.key);
    const order = columnOrder(columns, changes);
    const headings = [
      { name: "Change" },
      ...order.flatMap((i) => columns[i] ?? []),
      ...(keyed ? [{ name: "History", unseen: true, number: true }] : []),
    ];
    const rows = changes.map((change, i) => [
      operation(columns, change, `change ${i}`),
      ...cells(order, change),
      ...(keyed ? [historyLink(feed, columns, change)] : []),
    ]);
    show(area, card(title, tools, table("Changes", headings, rows, "rows")));
    area.querySelector(".scroll")?.scrollTo({ top: 0 });
  }

  try {
    await turnTo(stopped ? "D" : "", []);
  } catch (error) {
    // Rows that are gone for good must not hide the rest of the view.
    if (!(error instanceof Refusal && [400, 410].includes(error.status))) throw error;
    show(area, notice("yellow", `The rows cannot be shown. ${explain(error)}`));
  }
  return area;
}
