// Inserts, updates and deletes per request, as stacked bars.
import { view } from "./api.js";
import { svg } from "./dom.js";
import { KINDS, number } from "./parts.js";

/** @typedef {import("./api.js").Brief} Brief */

/** @param {Brief} request */
const total = (request) => request.inserted + request.updated + request.deleted;

/** One load must not flatten every delta beside it, so a bar far above all others is cut off. @param {Brief[]} requests */
function ceiling(requests) {
  const [highest = 0, second = 0] = requests.map(total).sort((a, b) => b - a);
  return Math.max(second > 0 && highest > 5 * second ? 1.2 * second : highest, 1);
}

/** @param {Brief} request @param {{x: number, base: number, width: number, height: number, top: number}} frame */
function bar(request, { x, base, width, height, top }) {
  if (request.status === "red") {
    const size = Math.min(width, 8);
    return [
      svg("path", {
        class: "failed",
        d: `M${x + (width - size) / 2} ${base - 1}l${size} -${size}m-${size} 0l${size} ${size}`,
      }),
    ];
  }
  if (total(request) === 0) return [svg("rect", { class: "none", x, y: base - 2, width, height: 2 })];
  let y = base;
  return KINDS.filter((kind) => request[kind] > 0).map((kind) => {
    const size = Math.max((request[kind] / Math.max(top, total(request))) * height, 1.5);
    y -= size;
    return svg("rect", { class: kind, x, y, width, height: size });
  });
}

/** @param {Brief[]} recent newest first */
export function sparkline(recent) {
  const top = ceiling(recent);
  const bars = recent.map((request, i) => bar(request, { x: 105 - i * 8, base: 22, width: 6, height: 18, top }));
  return svg("svg", { class: "spark", width: 112, height: 22, "aria-hidden": "true" }, bars);
}

/** The table below it holds the same numbers. @param {string} feed @param {Brief[]} requests newest first */
export function chart(feed, requests) {
  const [left, right, base, height] = [64, 1200, 170, 148];
  const half = ceiling(requests) / 2;
  const unit = 10 ** Math.max(Math.floor(Math.log10(half)), 0);
  const top = 2 * Math.ceil(half / unit) * unit;
  const step = (right - left) / Math.max(requests.length, 20);
  const grid = [0, 0.5, 1].map((share) => {
    const y = base - share * height;
    return [
      svg("line", { x1: left, x2: right, y1: y, y2: y }),
      svg("text", { x: left - 8, y: y + 4, "text-anchor": "end" }, number(top * share)),
    ];
  });
  const bars = requests.toReversed().map((request, i) => {
    const [x, middle] = [left + (i + 0.15) * step, left + (i + 0.5) * step];
    const label = (/** @type {number} */ y, /** @type {string} */ text) =>
      svg("text", { x: middle, y, "text-anchor": "middle" }, text);
    return svg(
      "a",
      { href: view(feed, request.request), tabindex: -1 },
      svg(
        "title",
        {},
        `Request ${request.request}, ${request.status}: ${KINDS.map((kind) => `${number(request[kind])} ${kind}`).join(", ")}`,
      ),
      bar(request, { x, base, width: step * 0.7, height, top }),
      total(request) > top && label(base - height - 8, `↑ ${number(total(request))}`),
      (requests.length <= 20 || request.request % 5 === 0) && label(base + 16, String(request.request)),
    );
  });
  return svg("svg", { class: "chart", viewBox: "0 0 1200 192", "aria-hidden": "true" }, grid, bars);
}
