// Every feed, those that need attention first.
import { call, view } from "./api.js";
import { sparkline } from "./chart.js";
import { html, show } from "./dom.js";
import { ago, card, counted, counts, LIGHTS, light, nextRun, notice, number, span, table } from "./parts.js";

/** @typedef {import("./api.js").Feed} Feed */

const HEADINGS = [
  { name: "Feed" },
  { name: "Status" },
  { name: "Why", cut: true },
  { name: "Last green" },
  { name: "Recent requests" },
  { name: "Last delta" },
  { name: "Rows", number: true },
  { name: "Targets" },
  { name: "Next run" },
];

/** Kept while other views are open. */
const filter = { light: "", text: "" };

/** @param {Feed} feed */
function targets({ targets }) {
  const failing = targets.filter((target) => target.error).length;
  const lag = Math.max(0, ...targets.map((target) => target.lag));
  const age = Math.max(0, ...targets.map((target) => target.age_seconds));
  if (lag > 0) return light(failing > 0 ? "red" : "yellow", `${number(lag)} behind, ${span(age)}`);
  if (failing > 0) return light("red", `${failing} failing`);
  return html("span", { class: "soft" }, targets.length > 0 ? "up to date" : "none");
}

/** @param {Feed} feed */
function row(feed) {
  const last = feed.recent.find((request) => request.status === "green");
  return [
    html("a", { href: view(feed.feed) }, feed.feed),
    light(feed.light, LIGHTS[feed.light] ?? ""),
    feed.attention,
    ago(feed.age_seconds),
    sparkline(feed.recent),
    last && counts(last),
    number(feed.rows),
    targets(feed),
    nextRun(feed),
  ];
}

/** @param {Feed[]} feeds */
function headline(feeds) {
  const needy = feeds.filter((feed) => feed.light === "red" || feed.light === "yellow").length;
  if (needy === 0) return `${counted(feeds.length, "feed")}, and none needs attention`;
  return `${number(needy)} of ${counted(feeds.length, "feed")} ${needy === 1 ? "needs" : "need"} attention`;
}

/** @returns {import("./api.js").View} */
export function overview() {
  /** @type {{feeds: Feed[], problems: {feed: string, error: string}[]}} */
  let state = { feeds: [], problems: [] };
  const [top, list] = [html("div"), html("div")];
  const order = Object.keys(LIGHTS);

  /** @param {string} colour @param {import("./dom.js").Child} label */
  function tile(colour, label) {
    const click = () => {
      filter.light = colour;
      draw();
    };
    const count = state.feeds.filter((feed) => !colour || feed.light === colour).length;
    return html(
      "button",
      { class: "tile", "data-id": colour, "aria-pressed": String(filter.light === colour), click },
      label,
      html("b", {}, number(count)),
    );
  }

  function draw() {
    show(
      top,
      html("div", { class: "head" }, html("h1", {}, headline(state.feeds))),
      state.problems.map((problem) => notice("red", `${problem.feed}: ${problem.error}`)),
      html(
        "div",
        { class: "tiles" },
        tile("", "All feeds"),
        order.map((colour) => tile(colour, light(colour, LIGHTS[colour] ?? ""))),
      ),
    );
    const wanted = state.feeds
      .filter(
        (feed) =>
          (!filter.light || feed.light === filter.light) && feed.feed.toLowerCase().includes(filter.text.toLowerCase()),
      )
      .sort((a, b) => order.indexOf(a.light) - order.indexOf(b.light));
    show(
      list,
      wanted.length > 0 ? table("Feeds", HEADINGS, wanted.map(row)) : html("p", { class: "empty" }, "No feed matches."),
    );
  }

  const search = html("input", {
    type: "search",
    placeholder: "Find a feed  ( / )",
    "aria-label": "Find a feed",
    value: filter.text,
    input() {
      filter.text = search.value;
      draw();
    },
  });
  return {
    title: "Feeds",
    crumbs: [],
    content: [top, card("Feeds", search, list)],
    async refresh() {
      state = await call("api/feeds");
      draw();
    },
  };
}
