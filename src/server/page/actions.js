// The buttons that change something. Each asks first, and then tells how it ended.
import { call, explain, pause, Refusal, route, view } from "./api.js";
import { dialog, html, show } from "./dom.js";
import { clock, counted, counts, notice } from "./parts.js";

/** @typedef {{label: string, question: string, detail: string, action: string, body: object, style: string}} Action */

/** @param {Action} action */
async function confirm({ question, detail, label, action }) {
  // Cancel comes first and has the focus, so a stray Enter changes nothing.
  const cancel = html("button", { value: "" }, "Cancel");
  const agree = html("button", { value: "yes", class: action === "run" ? "primary" : "danger" }, label);
  return (await dialog(question, html("p", {}, detail), cancel, agree)) === "yes";
}

/** @param {string} label @param {import("./api.js").Outcome} outcome @returns {[string, string]} colour and words */
function summary(label, { error, requests, deliveries }) {
  if (!error) return ["green", `${label}: done.`];
  if (!requests.some((request) => request.status === "green")) return ["red", `${label} failed.`];
  const lagging = deliveries.filter((delivery) => delivery.error).length;
  if (lagging === 0 || requests.some((request) => request.error)) return ["red", `${label}: only partly done.`];
  return ["yellow", `${label}: done, but ${counted(lagging, "target")} ${lagging === 1 ? "lags" : "lag"}.`];
}

/** Tells of each request and each delivery. @param {string} feed @param {string} label @param {import("./api.js").Outcome} outcome */
function account(feed, label, outcome) {
  const parts = [
    ...outcome.requests.map((request) => [
      request.request > 0 && [
        html("a", { href: view(feed, request.request) }, `Request ${request.request}`),
        ` is ${request.status}: `,
      ],
      request.error ?? counts(request),
    ]),
    ...outcome.deliveries.map(({ target, position, loaded, error }) =>
      error
        ? `Target ${target} is not up to date: ${error}`
        : `Target ${target} ${loaded ? "was built from" : "has"} request ${position}.`,
    ),
    ...outcome.warnings,
  ];
  const [colour, words] = summary(label, outcome);
  const lines = (parts.length > 0 ? parts : [outcome.error]).map((part) => part && html("li", {}, part));
  return notice(colour, html("div", {}, html("b", {}, words), ` ${clock(Date.now())}`, html("ul", {}, lines)));
}

export class Actions {
  /** @param {string} feed @param {() => Promise<unknown>} refresh */
  constructor(feed, refresh) {
    this.feed = feed;
    this.refresh = refresh;
    /** Where the outcome appears. */
    this.area = html("div", { role: "status" });
    /** How the feed stood at the last refresh. Empty if that is not known. */
    this.standing = "";
    this.working = false;
  }

  /** Takes an outcome away once the feed stands otherwise than it left it. @param {import("./api.js").Feed} feed */
  follow({ health, stopped }) {
    const standing = `${health} ${stopped}`;
    if (!this.working && this.standing && this.standing !== standing) show(this.area);
    this.standing = standing;
  }

  /** A poll that is lost says nothing about the action. @param {number} number @returns {Promise<import("./api.js").Outcome>} */
  async outcomeOf(number) {
    for (let wait = 100; ; wait = Math.min(wait * 2, 2000)) {
      await pause(wait);
      try {
        const outcome = await call(route(this.feed, "actions", number));
        if (outcome.ended) return outcome;
      } catch (error) {
        if (error instanceof Refusal && error.status === 404) throw new Error(explain(error));
      }
    }
  }

  /** @param {Action} action */
  async carryOut({ label, action, body }) {
    try {
      const { action: number } = await call(route(this.feed, action), body);
      return account(this.feed, label, await this.outcomeOf(number));
    } catch (error) {
      if (error instanceof Refusal) return notice("yellow", `${label}: not begun. ${explain(error)}`);
      return notice("yellow", `${label}: how it ended is not known. ${explain(error)} See the feed's requests.`);
    }
  }

  /** @param {Action} action */
  async perform(action) {
    if (!(await confirm(action))) return;
    this.working = true;
    show(this.area, notice("grey", `${action.label}: working…`));
    this.area.scrollIntoView({ block: "nearest" });
    const result = await this.carryOut(action);
    await this.refresh().catch(() => {
      this.standing = "";
    });
    this.working = false;
    show(this.area, result);
  }

  /** @param {Action} action */
  button(action) {
    return html(
      "button",
      { class: action.style, "data-id": action.question + action.detail, click: () => this.perform(action) },
      action.label,
    );
  }

  run() {
    return this.button({
      label: "Run now",
      question: `Run ${this.feed} now?`,
      action: "run",
      body: {},
      style: "primary",
      detail: "It reads the source, activates what has changed and delivers it.",
    });
  }

  /** @param {import("./api.js").FeedRequest} stopped */
  approve({ request, refused_deletes }) {
    const rows = counted(refused_deletes, "row");
    return this.button({
      label: "Approve",
      question: `Let ${this.feed} delete ${rows}?`,
      action: "approve",
      body: { request },
      style: "danger push",
      detail: `The feed runs again, and may delete the rows shown for request ${request}, here and in its targets. If it would delete any other row, the guard stops it again.`,
    });
  }

  /** @param {number} to */
  rollBack(to) {
    return this.button({
      label: "Roll back",
      question: `Roll ${this.feed} back to request ${to}?`,
      action: "rollback",
      body: { to },
      style: "",
      detail:
        "A new request restores the rows as they were then, and goes to the targets. The next run reads the source in full, so correct the source first.",
    });
  }

  /** @param {import("./api.js").Target} of */
  resend({ target, place }) {
    return this.button({
      label: "Resend",
      question: `Rebuild ${target}?`,
      action: "resend",
      body: { target },
      style: "small",
      detail: `All that ${place} holds is replaced by the feed's present rows. That includes its history, and any rows there that anydelta has no record of writing.`,
    });
  }
}
