// All that the change log holds about one key.
import { call, route, view } from "./api.js";
import { cells, columnOrder, operation } from "./changes.js";
import { html, show, slot } from "./dom.js";
import { card, table, time } from "./parts.js";

/** @typedef {import("./api.js").Change & {request: number, started: string}} Step */
/** @typedef {{columns: import("./api.js").Column[], current: ?import("./api.js").Row, changes: Step[], next: ?number}} Found */

/** @param {string} feed @param {Found} found */
function historyTable(feed, { columns, current, changes }) {
  const order = columnOrder(columns, changes);
  /** @type {import("./api.js").Change} */
  const now = { op: "I", before: null, after: current, changed: [] };
  const first = current
    ? [operation(columns, now, "now", "present"), ...cells(order, now)]
    : ["no such row", ...order.map(() => "")];
  const rows = changes.map((step) => [
    html("a", { href: view(feed, step.request) }, `#${step.request}`),
    time(step.started),
    operation(columns, step, `change ${step.request}`),
    ...cells(order, step),
  ]);
  const headings = [{ name: "Request" }, { name: "Started (UTC)" }, { name: "Change" }];
  return table(
    "History",
    [...headings, ...order.flatMap((i) => columns[i] ?? [])],
    [["Now", "", ...first], ...rows],
    "rows",
  );
}

/** @param {string} name @param {URLSearchParams} options @returns {import("./api.js").View} */
export function historyView(name, options) {
  const [form, results] = [html("form", { class: "search" }), slot()];
  const key = [...options].filter(([option]) => option.startsWith("key."));
  /** One call searches only so far. This is the request down to which the reader has asked. */
  let reach = Infinity;
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const typed = new URLSearchParams([...form.querySelectorAll("input")].map((input) => [input.name, input.value]));
    form.reset();
    location.hash = `${view(name, "history")}?${typed}`;
  });

  /** @param {number} before @returns {Promise<Found>} */
  const page = (before) =>
    call(`${route(name, "history")}?${new URLSearchParams([...key, ["whole", "true"], ["before", String(before)]])}`);

  /** @param {import("./api.js").FeedDetail} feed */
  async function search({ request, expired_through }) {
    const found = await page(request + 1);
    while (found.next && found.next >= reach) {
      const older = await page(found.next);
      Object.assign(found, { changes: [...found.changes, ...older.changes], next: older.next });
    }
    const click = () => {
      reach = found.next ?? 0;
      return refresh();
    };
    const end = found.next
      ? html("button", { "data-id": "older", click }, `Search the requests before ${found.next}`)
      : expired_through > 0
        ? `The requests up to ${expired_through} have left the change log, so it holds nothing older.`
        : "The change log holds nothing older.";
    return [historyTable(name, found), html("p", { class: "empty" }, end)];
  }

  async function refresh() {
    /** @type {import("./api.js").FeedDetail} */
    const feed = await call(route(name));
    const fields = feed.key.map((column) =>
      html("label", {}, column, html("input", { name: `key.${column}`, value: options.get(`key.${column}`) ?? "" })),
    );
    show(form, fields, html("button", { class: "primary" }, "Show"));
    if (options.size > 0) await results.fill(`${feed.request} ${feed.expired_through} ${reach}`, () => search(feed));
    return feed;
  }

  return {
    title: `Key history · ${name}`,
    crumbs: [html("a", { href: view(name) }, name), html("span", {}, "Key history")],
    content: [html("div", { class: "head" }, html("h1", {}, "Key history")), card("Key", form, results.area)],
    refresh,
  };
}
