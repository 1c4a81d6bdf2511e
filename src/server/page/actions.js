// The buttons that change something. Each asks first, and then tells how it ended.
import { call, route } from "./api.js";
import { html, show } from "./dom.js";
import { counted, notice } from "./parts.js";

/** @typedef {{label: string, question: string, detail: string, action: string, body: object, style: string}} Action */

/** @param {Action} action @returns {Promise<boolean>} */
function confirm({ question, detail, label, action }) {
  // Cancel comes first and has the focus, so a stray Enter changes nothing.
  const buttons = [
    html("button", { value: "" }, "Cancel"),
    html("button", { value: "yes", class: action === "run" ? "primary" : "danger" }, label),
  ];
  const dialog = html(
    "dialog",
    { "aria-labelledby": "question" },
    html("h2", { id: "question" }, question),
    html("p", {}, detail),
    html("form", { method: "dialog" }, buttons),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}

export class Actions {
  /** @param {string} feed @param {() => Promise<void>} refresh */
  constructor(feed, refresh) {
    this.feed = feed;
    this.refresh = refresh;
    /** Where the outcome appears. */
    this.area = html("div", { role: "status" });
  }

  /** @param {Action} action */
  async perform(action) {
    if (!(await confirm(action))) return;
    try {
      const { action: number } = await call(route(this.feed, action.action), action.body);
      show(this.area, notice("yellow", `${action.label}: working…`));
      for (let pause = 100; this.area.isConnected; pause = Math.min(pause * 2, 2000)) {
        await new Promise((resolve) => setTimeout(resolve, pause));
        /** @type {import("./api.js").FeedDetail} */
        const feed = await call(route(this.feed));
        if (feed.action < number) continue;
        await this.refresh();
        if (feed.action_error) throw new Error(feed.action_error);
        return show(this.area, notice("green", `${action.label}: done.`));
      }
    } catch (error) {
      show(this.area, notice("red", `${action.label} failed: ${error instanceof Error ? error.message : error}`));
    }
  }

  /** @param {Action} action */
  button(action) {
    return html(
      "button",
      { class: action.style, "data-id": action.question, click: () => this.perform(action) },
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
      detail:
        "The feed runs again and may delete this many rows, here and in its targets. If there are more by now, the guard stops it again.",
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

  /** @param {string} target */
  resend(target) {
    return this.button({
      label: "Resend",
      question: `Rebuild ${target}?`,
      action: "resend",
      body: { target },
      style: "small",
      detail: "All that the target holds, its history included, is replaced by the feed's present rows.",
    });
  }
}
