// The server's JSON routes, and the addresses of the page's own views.

/**
 * @typedef {{inserted: number, updated: number, deleted: number}} Counts
 * @typedef {Counts & {request: number, status: string}} Brief
 * @typedef {{target: string, status: string, request: number, lag: number, age_seconds: number, error: ?string,
 *   mode: string, place: string}} Target
 * @typedef {{feed: string, light: string, attention: ?string, request: number, rows: number, age_seconds: ?number,
 *   busy: boolean, method: string, schedule: ?string, due_seconds: ?number, targets: Target[], recent: Brief[]}} Feed
 * @typedef {Feed & {source: string, key: string[], may_act: boolean, remote: boolean, expired_through: number,
 *   action: number, action_error: ?string}} FeedDetail
 * @typedef {Brief & {read: number, missed: ?number, kind: ?string, reason: ?string, selection: ?string,
 *   started: string, milliseconds: number, notes: string[], error: ?string, refused_deletes: number,
 *   expired: boolean}} FeedRequest
 * @typedef {{name: string, type: string, number: boolean, key: boolean}} Column
 * @typedef {(?string)[]} Row
 * @typedef {{op: "I" | "U" | "D", before: ?Row, after: ?Row, changed: number[]}} Change
 * @typedef {{crumbs: import("./dom.js").Child[], title: string, content: import("./dom.js").Child[],
 *   refresh: () => Promise<void>}} View
 */

/** @param {(string | number)[]} parts */
export const path = (...parts) => parts.map(encodeURIComponent).join("/");
/** @param {string} feed @param {(string | number)[]} parts */
export const route = (feed, ...parts) => `api/feeds/${path(feed, ...parts)}`;
/** @param {string} feed @param {(string | number)[]} parts */
export const view = (feed, ...parts) => `#/${path(feed, ...parts)}`;

/** The server answered, and said no. */
export class Refusal extends Error {}

/** A GET, or with a body a POST. @param {string} url @param {object} [body] @returns {Promise<any>} */
export async function call(url, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  // Taken from `location`, since a base with a password in it is refused.
  const reply = await fetch(new URL(url, location.origin + location.pathname), body ? post : {});
  const content = await reply.json();
  if (!reply.ok) throw new Refusal(content.error.message);
  return content;
}
