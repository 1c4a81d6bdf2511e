// Runs the checks that test_monitor.py asks for, one JSON line each, in one headless Chromium. It answers each with a
// line that holds the failure, or null.
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { DESKTOP, openBrowser, operator } from "./browser.js";
import * as links from "./monitor-links.js";
import * as rows from "./monitor-rows.js";
import * as states from "./monitor-states.js";
import * as tour from "./monitor-tour.js";

const checks = { ...links, ...rows, ...states, ...tour };
const browser = await openBrowser();

for await (const line of createInterface({ input: process.stdin })) {
  const given = JSON.parse(line);
  const context = await browser.newContext({ viewport: DESKTOP, ...given.browser });
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.stack));
  let failure = null;
  try {
    await checks[given.check](operator(page, given), given);
    assert.deepEqual(errors, []);
  } catch (error) {
    failure = [error.stack, ...errors, "The page says:", (await page.innerText("body")).slice(0, 2500)].join("\n");
  }
  await context.close();
  console.log(JSON.stringify(failure));
}
await browser.close();
