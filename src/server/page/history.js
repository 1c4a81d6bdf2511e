// All that the change log holds about one key.
import { call, route, view } from "./api.js";
import { cells, operation, value } from "./changes.js";
import { html, show } from "./dom.js";
import { card, table, time } from "./parts.js";

/** @typedef {import("./api.js").Change & {request: number, started: string}} Step */

/** @param {string} name @param {URLSearchParams} options @returns {import("./api.js").View} */
export function historyView(name, options) {
  const [form, results] = [html("form", { class: "search" }), html("div")];
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const key = new URLSearchParams([...form.querySelectorAll("input")].map((input) => [input.name, input.value]));
    location.hash = `${view(name, "history")}?${key}`;
  });

  /** @param {Step[]} known @param {?number} before */
  async function search(known, before) {
    const query = new URLSearchParams([...options].filter(([option]) => option.startsWith("key.")));
    if (before) query.set("before", String(before));
    /** @type {{columns: import("./api.js").Column[], current: ?import("./api.js").Row, changes: Step[], next: ?number}} */
    const { columns, current, changes, next } = await call(`${route(name, "history")}?${query}`);
    const steps = [...known, ...changes];
    const rows = steps.map((step) => [
      html("a", { href: view(name, step.request) }, `#${step.request}`),
      time(step.started),
      operation(step),
      ...cells(step),
    ]);
    const now = ["Now", "", current ? "" : "no such row", ...columns.map((_, i) => current && value(current[i]))];
    const end = next
      ? html("button", { click: () => search(steps, next) }, `Search the requests before ${next}`)
      : "The change log holds nothing older.";
    show(
      results,
      table(
        "History",
        [{ name: "Request" }, { name: "Started (UTC)" }, { name: "Change" }, ...columns],
        [now, ...rows],
        "rows",
      ),
      html("p", { class: "empty" }, end),
    );
  }

  return {
    title: `Key history · ${name}`,
    crumbs: [html("a", { href: view(name) }, name), html("span", {}, "Key history")],
    content: [html("div", { class: "head" }, html("h1", {}, "Key history")), card("Key", form, results)],
    async refresh() {
      if (form.hasChildNodes()) return;
      /** @type {import("./api.js").FeedDetail} */
      const { key } = await call(route(name));
      const fields = key.map((column) =>
        html("label", {}, column, html("input", { name: `key.${column}`, value: options.get(`key.${column}`) ?? "" })),
      );
      show(form, fields, html("button", { class: "primary" }, "Show"));
      if (options.size > 0) await search([], null);
    },
  };
}
