// Every feed, those that need attention first.
import { call, view } from "./api.js";
import { sparkline } from "./chart.js";
import { html, show } from "./dom.js";
import {
  ago,
  card,
  counted,
  counts,
  HEALTHS,
  healthLight,
  light,
  nextRun,
  notice,
  number,
  span,
  table,
} from "./parts.js";

/** @typedef {import("./api.js").Feed} Feed */
/** @typedef {import("./api.js").Server & {feeds: Feed[], problems: {feed: string, error: string}[]}} State */

const HEADINGS = [
  { name: "Feed" },
  { name: "Status" },
  { name: "Why", prose: true },
  { name: "Last green" },
  { name: "Recent requests" },
  { name: "Last delta" },
  { name: "Rows", number: true },
  { name: "Targets" },
  { name: "Next run" },
];

/** Kept while other views are open. */
const filter = { health: "", text: "" };

/** @param {Feed} feed */
function targets({ targets, request }) {
  const failing = targets.filter((target) => target.error).length;
  const lag = Math.max(0, ...targets.map((target) => target.lag));
  const age = Math.max(0, ...targets.map((target) => target.age_seconds));
  if (lag > 0) return light(failing > 0 ? "red" : "yellow", `${number(lag)} behind, ${span(age)}`);
  if (failing > 0) return light("red", `${failing} failing`);
  return html(
    "span",
    { class: "soft" },
    targets.length === 0 ? "none" : request > 0 ? "up to date" : "nothing sent yet",
  );
}

/** @param {Feed} feed */
function row(feed) {
  const last = feed.recent.find((request) => request.status === "green");
  return [
    html("a", { href: view(feed.feed) }, feed.feed),
    healthLight(feed.health),
    feed.health !== "ok" && feed.why,
    ago(feed.age_seconds),
    sparkline(feed.recent),
    last && counts(last),
    number(feed.rows),
    targets(feed),
    nextRun(feed),
  ];
}

/** @param {State} state */
function headline({ feeds, problems }) {
  const all = counted(feeds.length, "feed");
  const needy = feeds.filter((feed) => feed.health === "failing" || feed.health === "waiting").length;
  const unrun = feeds.filter((feed) => feed.health === "not_run").length;
  if (needy > 0) return `${number(needy)} of ${all} ${needy === 1 ? "needs" : "need"} attention`;
  if (problems.length > 0) return `The tables of ${counted(problems.length, "pattern")} cannot be looked up`;
  if (unrun > 0) return `${number(unrun)} of ${all} ${unrun === 1 ? "has" : "have"} not run yet`;
  return `${all}, and none needs attention`;
}

/** @param {State} state */
function firstStep({ feeds, may_act }) {
  if (!feeds.every((feed) => feed.health === "not_run" && !feed.running)) return null;
  if (feeds.length === 0) return notice("grey", "No table has been found yet. Try `anydelta check` in a shell.");
  const ways = `${may_act ? "open a feed and press Run now, or " : ""}run \`anydelta run\` in a shell`;
  return notice("grey", `To load the first rows, ${ways}. A feed with \`every\` or \`cron\` runs by itself.`);
}

/** @returns {import("./api.js").View} */
export function overview() {
  /** @type {State} */
  let state;
  const [top, list] = [html("div"), html("div")];
  const order = Object.keys(HEALTHS);

  /** @param {string} health @param {import("./dom.js").Child} label */
  function tile(health, label) {
    const click = () => {
      filter.health = health;
      draw();
    };
    const count = state.feeds.filter((feed) => !health || feed.health === health).length;
    return html(
      "button",
      { class: "tile", "data-id": health, "aria-pressed": String(filter.health === health), click },
      label,
      html("b", {}, number(count)),
    );
  }

  function draw() {
    if (!state) return;
    show(
      top,
      html("div", { class: "head" }, html("h1", {}, headline(state))),
      firstStep(state),
      state.problems.map((problem) => notice("red", `${problem.feed}: ${problem.error}`)),
      html(
        "div",
        { class: "tiles" },
        tile("", "All feeds"),
        order.map((health) => tile(health, healthLight(health))),
      ),
    );
    const wanted = state.feeds
      .filter(
        (feed) =>
          (!filter.health || feed.health === filter.health) &&
          feed.feed.toLowerCase().includes(filter.text.toLowerCase()),
      )
      .sort((a, b) => order.indexOf(a.health) - order.indexOf(b.health));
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
      return state;
    },
  };
}
