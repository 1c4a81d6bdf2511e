// The states of feeds, and what actions make of them.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { PHONE } from "./browser.js";

const ids = (from, to) => Array.from({ length: to - from + 1 }, (_, i) => String(from + i));
const file = (keys) => `id\n${keys.join("\n")}\n`;
const keysShown = async (tableRows) => (await tableRows("Changes").locator("td:nth-of-type(1)").allInnerTexts()).sort();

export async function firstSteps({ page, seen, gone, press, act, shell, refresh, tableRows, looksRight }, { url }) {
  await page.goto(url);
  await seen("1 of 1 feed has not run yet");
  await seen("open a feed and press Run now");
  await looksRight("first");
  await press("f");
  await seen("To load its rows, press Run now");
  await act("Run now");
  await seen("Healthy");
  shell("retire f");
  await refresh();
  await seen("anydelta retire f --undo");
  await gone("Run now");
  await page.goBack();
  await tableRows("Feeds").getByText("Retired", { exact: true }).waitFor();
}

export async function otherRows({ page, seen, gone, act, write, tableRows, looksRight }, { url }) {
  await page.goto(`${url}/#/f`);
  await seen("What request 2 would have changed");
  assert.deepEqual(await keysShown(tableRows), ids(61, 100).sort());
  write("in.csv", file(ids(41, 100)));
  await act("Approve", "Approve failed.");
  await seen("they are not the rows of request 2");
  await seen("What request 3 would have changed");
  assert.deepEqual(await keysShown(tableRows), ids(1, 40).sort());
  await looksRight("stopped");
  await act("Approve");
  await gone("would have changed");
  await page.goto(`${url}/#/f/2`);
  await seen("There is nothing to approve here");
  assert.deepEqual(await keysShown(tableRows), ids(61, 100).sort());
  assert.equal(await page.getByRole("button", { name: "Approve" }).count(), 0);
}

export async function approvedElsewhere({ page, seen, gone, press, agree, act, shell, refresh, tableRows }, { url }) {
  await page.goto(`${url}/#/f`);
  await act("Run now", "Run now: only partly done.");
  await seen("What request 4 would have changed");
  await page.goto(`${url}/#/f/4`);
  await press("Approve");
  assert.deepEqual(await keysShown(tableRows), ids(61, 100).sort());
  shell("approve f");
  await agree();
  await seen("Approve: not begun.");
  await seen("nothing left to approve");
  await gone("would have changed");
  assert.equal(await page.getByRole("button", { name: "Approve" }).count(), 0);
  await page.goBack();
  await refresh();
  await seen("Healthy");
  assert.doesNotMatch(await page.innerText("main"), /Approve|partly done|stopped/);
}

export async function laggingTarget({ page, seen, gone, act, shell, refresh, looksRight }, { url, directory }) {
  await page.goto(`${url}/#/f/1`);
  await act("Roll back", "Roll back: done, but 1 target lags.");
  const told = await page.getByRole("status").first().innerText();
  for (const part of [
    /Request 3 is green/,
    /Target good was built from request 3/,
    /Target down is not up to date: \w/,
  ])
    assert.match(told, part);
  await looksRight("parts");
  rmSync(join(directory, "blocked"));
  mkdirSync(join(directory, "blocked"));
  shell("deliver");
  await refresh();
  await gone("1 target lags");
  await seen("Request 1");
}

export async function lostTarget({ page, seen, press, agree, act }, { url }) {
  await page.goto(`${url}/#/f`);
  await act("Run now", "Run now: done, but 1 target lags.");
  await press("Resend");
  await seen("any rows there that anydelta has no record of writing");
  await agree();
  await seen("Resend: done.");
  await seen("Healthy");
}

export async function placeAndReasons({ page, seen, press, tableRows, inSight, looksRight }, { url }) {
  await page.goto(url);
  await seen("needs attention");
  const reason = tableRows("Feeds").first().locator(".prose");
  assert.ok((await reason.innerText()).length > 200);
  assert.ok(await reason.evaluate((cell) => cell.scrollWidth <= cell.clientWidth));
  await inSight(reason);
  await looksRight("reasons");
  await page.setViewportSize(PHONE);
  const list = page.getByRole("region", { name: "Feeds" });
  assert.ok(await list.evaluate((area) => area.scrollWidth <= area.clientWidth));
  await page.getByRole("link", { name: "feed29" }).focus();
  const top = await page.evaluate(() => scrollY);
  assert.ok(top > 1000);
  await press("feed29");
  await seen("Changes per request");
  await page.goBack();
  await seen("needs attention");
  assert.deepEqual(await page.evaluate(() => [scrollY, document.activeElement.textContent]), [top, "feed29"]);
}

export async function editedProject({ page, seen, gone, write, press, inSight, looksRight }, { url, directory }) {
  const settings = readFileSync(join(directory, "anydelta.toml"), "utf8");
  await page.goto(url);
  await press("f");
  write("anydelta.toml", `${settings}\nkye = 1`);
  await seen(/keeps its earlier settings: .*anydelta.toml:\d+.*kye/);
  await inSight(page.getByRole("alert"));
  await looksRight("mistake");
  write("anydelta.toml", `${settings}\n[feeds.added]\nsource = { file = "in.csv" }`);
  await page.goBack();
  await seen("added");
  await gone("earlier settings");
}

/** `expected` has a pattern for the row of each feed. */
export async function rowsSay({ page, tableRows, looksRight }, { url, expected }) {
  await page.goto(url);
  for (const [feed, pattern] of Object.entries(expected))
    await tableRows("Feeds")
      .filter({ hasText: new RegExp(`^${feed}${pattern}`, "s") })
      .waitFor();
  await looksRight("running");
  await page.goto(`${url}/#/${Object.keys(expected)[0]}`);
  await page.getByText("Running since (UTC)").waitFor();
}
