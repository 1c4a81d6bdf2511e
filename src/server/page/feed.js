// One feed: its state, its targets and its requests.
import { Actions } from "./actions.js";
import { call, path, route, view } from "./api.js";
import { chart } from "./chart.js";
import { html, show } from "./dom.js";
import {
  ago,
  card,
  counted,
  counts,
  facts,
  fault,
  KINDS,
  LIGHTS,
  light,
  nextRun,
  notice,
  number,
  span,
  statusLight,
  table,
  time,
  took,
} from "./parts.js";

/** @typedef {import("./api.js").FeedDetail} Feed */
/** @typedef {import("./api.js").FeedRequest} FeedRequest */

const PAGE = 50;

/** @param {Feed} feed @param {Actions} actions */
function targets(feed, actions) {
  const headings = [
    { name: "Target" },
    { name: "Status" },
    { name: "Mode" },
    { name: "Place" },
    { name: "At request", number: true },
    { name: "Lag" },
    { name: "Error", cut: true },
    { name: "Action", unseen: true, number: true },
  ];
  const rows = feed.targets.map((target) => [
    target.target,
    statusLight(target.status),
    target.mode,
    target.place,
    String(target.request),
    target.lag > 0 ? `${counted(target.lag, "request")}, ${span(target.age_seconds)}` : "none",
    target.error,
    feed.may_act && actions.resend(target.target),
  ]);
  return card("Targets", null, table("Targets", headings, rows));
}

/** @param {string} feed @param {FeedRequest[]} requests @param {?string} before */
function requestLog(feed, requests, before) {
  const headings = [
    { name: "Request" },
    { name: "Status" },
    { name: "Kind" },
    { name: "Started (UTC)" },
    { name: "Took", number: true },
    { name: "Read", number: true },
    { name: "Changes" },
    { name: "Remarks", cut: true },
  ];
  const rows = requests.map((request) => [
    html("a", { href: view(feed, request.request) }, `#${request.request}`),
    statusLight(request.status),
    request.kind,
    time(request.started),
    request.status !== "running" && took(request.milliseconds),
    number(request.read),
    request.status === "green" && counts(request),
    request.error ?? request.notes.join("; "),
  ]);
  const oldest = requests.at(-1)?.request ?? 0;
  const paging = [
    before && html("a", { class: "button small", href: view(feed) }, "Newest"),
    requests.length === PAGE &&
      oldest > 1 &&
      html("a", { class: "button small", href: `${view(feed)}?before=${oldest}` }, "Older"),
  ];
  return card("Requests", paging, table("Requests", headings, rows));
}

/** @param {string} name @param {URLSearchParams} options @returns {import("./api.js").View} */
export function feedView(name, options) {
  const [head, body] = [html("div", { class: "head" }), html("div")];
  const before = options.get("before");
  const actions = new Actions(name, refresh);

  async function refresh() {
    const query = new URLSearchParams({ limit: String(PAGE), ...(before && { before }) });
    /** @type {[Feed, {requests: FeedRequest[]}]} */
    const [feed, { requests }] = await Promise.all([call(route(name)), call(`${route(name, "requests")}?${query}`)]);
    const stopped = requests.find((request) => request.request > feed.request && request.refused_deletes > 0);
    const local = feed.request > 0 && !feed.remote;
    show(
      head,
      html("h1", {}, name),
      light(feed.light, LIGHTS[feed.light] ?? ""),
      html("span", { class: "push" }),
      local && feed.key.length > 0 && html("a", { class: "button", href: view(name, "history") }, "Key history"),
      local && html("a", { class: "button", href: `odata/${path(name)}/` }, "OData"),
      feed.request > 0 && html("a", { class: "button", href: route(name, "download") }, "Download rows"),
      feed.may_act && actions.run(),
    );
    const legend = html(
      "span",
      { class: "counts legend" },
      KINDS.map((kind) => html("span", { class: kind }, kind)),
    );
    show(
      body,
      feed.attention &&
        (feed.light === "red"
          ? fault(feed.attention, stopped && feed.may_act && actions.approve(stopped))
          : notice("yellow", feed.attention)),
      facts({
        Source: feed.source,
        Method: feed.method,
        Key: feed.key.join(", "),
        Rows: number(feed.rows),
        "Last green": ago(feed.age_seconds),
        Schedule: feed.schedule,
        "Next run": nextRun(feed),
      }),
      requests.length > 0 &&
        card("Changes per request", legend, html("div", { class: "scroll" }, chart(name, requests))),
      feed.targets.length > 0 && targets(feed, actions),
      requests.length > 0 && requestLog(name, requests, before),
    );
  }

  return { title: name, crumbs: [html("span", {}, name)], content: [head, actions.area, body], refresh };
}
