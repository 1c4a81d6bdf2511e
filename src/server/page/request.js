// One request: what it selected, how it ended and what it changed.
import { Actions } from "./actions.js";
import { call, route, view } from "./api.js";
import { cells, historyLink, operation } from "./changes.js";
import { html, show } from "./dom.js";
import { card, facts, fault, notice, number, statusLight, table, time, took } from "./parts.js";

/** @typedef {import("./api.js").FeedRequest} FeedRequest */

/** Pages through the changes, a hundred at a time. @param {string} feed @param {FeedRequest} request */
async function changeList(feed, request) {
  const base = route(feed, "requests", request.request);
  const area = html("div");

  /** @param {string} op @param {string[]} trail the cursors of the pages after the first, up to this one */
  async function turnTo(op, trail) {
    const query = new URLSearchParams({ op, ...(trail.length > 0 && { cursor: trail.at(-1) }) });
    /** @type {{columns: import("./api.js").Column[], changes: import("./api.js").Change[], next: ?string}} */
    const { columns, changes, next } = await call(`${base}/changes?${query}`);
    const { inserted, updated, deleted } = request;
    /** @type {[string, string, number][]} */
    const kinds = [
      ["", "All", inserted + updated + deleted],
      ["I", "Inserted", inserted],
      ["U", "Updated", updated],
      ["D", "Deleted", deleted],
    ];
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
    const headings = [
      { name: "Change" },
      ...columns,
      ...(keyed ? [{ name: "History", unseen: true, number: true }] : []),
    ];
    const rows = changes.map((change) => [
      operation(change),
      ...cells(change),
      ...(keyed ? [historyLink(feed, columns, change)] : []),
    ]);
    show(area, card("Changes", tools, table("Changes", headings, rows, "rows")));
  }

  await turnTo("", []);
  return area;
}

/** @param {string} name @param {string} requestNumber @returns {import("./api.js").View} */
export function requestView(name, requestNumber) {
  const [head, body, changes] = [html("div", { class: "head" }), html("div"), html("div")];
  const actions = new Actions(name, refresh);
  const base = route(name, "requests", requestNumber);

  async function refresh() {
    /** @type {[import("./api.js").FeedDetail, FeedRequest]} */
    const [feed, request] = await Promise.all([call(route(name)), call(base)]);
    const green = request.status === "green";
    const changed = green && request.inserted + request.updated + request.deleted > 0;
    const reachable =
      green && !feed.remote && request.request < feed.request && request.request >= feed.expired_through;
    const downloads = Object.entries({ csv: "CSV", jsonl: "JSON Lines", parquet: "Parquet" });
    show(
      head,
      html("h1", {}, `Request ${request.request}`),
      statusLight(request.status),
      html("span", { class: "push" }),
      changed &&
        !request.expired &&
        downloads.map(([format, label]) =>
          html("a", { class: "button", href: `${base}/download?format=${format}` }, `↓ ${label}`),
        ),
      reachable && feed.may_act && actions.rollBack(request.request),
    );
    const approvable = feed.may_act && request.refused_deletes > 0 && request.request > feed.request;
    show(
      body,
      request.error && fault(request.error, approvable && actions.approve(request)),
      request.notes.map((note) => notice("yellow", note)),
      facts({
        Kind: request.kind,
        Because: request.reason,
        Selection: request.selection,
        "Started (UTC)": time(request.started),
        Took: request.status !== "running" && took(request.milliseconds),
        "Rows read": number(request.read),
        "Missed by the pointer": request.missed !== null && number(request.missed),
      }),
    );
    if (!green || changes.hasChildNodes()) return;
    const instead = (/** @type {string} */ text) => html("p", { class: "card empty" }, text);
    if (!changed) show(changes, instead("Nothing had changed."));
    else if (request.expired) show(changes, instead("These changes have left the change log."));
    else if (feed.remote) show(changes, instead("These changes lie in the cluster. Download them to see them."));
    else show(changes, await changeList(name, request));
  }

  const title = `Request ${requestNumber}`;
  return {
    title: `${title} · ${name}`,
    crumbs: [html("a", { href: view(name) }, name), html("span", {}, title)],
    content: [head, actions.area, body, changes],
    refresh,
  };
}
