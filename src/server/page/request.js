// One request: what it selected, how it ended and what it changed.
import { Actions } from "./actions.js";
import { call, inTurn, route, view } from "./api.js";
import { changeList, wasStopped } from "./change-list.js";
import { html, show, slot } from "./dom.js";
import { downloads } from "./downloads.js";
import { counted, facts, notice, number, requestLight, time, took } from "./parts.js";

/** @typedef {import("./api.js").FeedDetail} Feed */
/** @typedef {import("./api.js").FeedRequest} FeedRequest */

/** @param {Feed} feed @param {FeedRequest} request @param {Actions} actions */
function failure(feed, request, actions) {
  if (feed.stopped === request.request) return notice("red", request.error, feed.may_act && actions.approve(request));
  if (!wasStopped(request)) return request.error && notice("red", request.error);
  const later = Math.max(feed.stopped, feed.request);
  return notice(
    "grey",
    `The guard stopped this request at ${counted(request.refused_deletes, "delete")}. There is nothing to approve here.`,
    later > request.request && html("a", { href: view(feed.feed, later) }, `Request ${later} came after it`),
  );
}

/** @param {Feed} feed @param {FeedRequest} request */
async function rowsOf(feed, request) {
  const instead = (/** @type {string} */ text) => html("p", { class: "card empty" }, text);
  if (!wasStopped(request)) {
    if (request.status !== "green") return null;
    if (request.inserted + request.updated + request.deleted === 0) return instead("Nothing had changed.");
  }
  if (!request.logged) return instead("These changes have left the change log.");
  const url = route(feed.feed, "requests", request.request, "download");
  return [
    downloads("Download the changes", url, `${feed.feed}-${request.request}`),
    feed.remote && !wasStopped(request)
      ? instead("These changes lie in the cluster. Download them to see them.")
      : await changeList(feed.feed, request),
  ];
}

/** @param {string} name @param {string} requestNumber @returns {import("./api.js").View} */
export function requestView(name, requestNumber) {
  const [head, body, changes] = [html("div", { class: "head" }), html("div"), slot()];
  const refresh = inTurn(draw);
  const actions = new Actions(name, refresh);

  async function draw() {
    /** @type {[Feed, FeedRequest]} */
    const [feed, request] = await Promise.all([call(route(name)), call(route(name, "requests", requestNumber))]);
    const green = request.status === "green";
    const reachable =
      green && !feed.remote && request.request < feed.request && request.request >= feed.expired_through;
    await changes.fill(`${request.uuid} ${request.status} ${request.logged}`, () => rowsOf(feed, request));
    actions.follow(feed);
    show(
      head,
      html("h1", {}, `Request ${request.request}`),
      requestLight(feed, request),
      html("span", { class: "push" }),
      reachable && feed.may_act && actions.rollBack(request.request),
    );
    show(
      body,
      failure(feed, request, actions),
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
    return feed;
  }

  const title = `Request ${requestNumber}`;
  return {
    title: `${title} · ${name}`,
    crumbs: [html("a", { href: view(name) }, name), html("span", {}, title)],
    content: [head, actions.area, body, changes.area],
    refresh,
  };
}
