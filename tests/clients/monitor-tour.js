// The usual path through the monitor, by keyboard.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

export async function morning({ page, seen, press, act, tableRows, looksRight }, { url, hostile }) {
  const complaints = [];
  page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
  page.on("request", (request) => request.url().startsWith(url) || complaints.push(request.url()));

  await page.goto(url);
  await seen("1 of 200 feeds needs attention");
  assert.equal(await tableRows("Feeds").count(), 200);
  assert.match(await tableRows("Feeds").first().innerText(), /^stock\s+Failing\s+stopped/);
  await page.keyboard.press("/");
  await page.keyboard.type("sto");
  assert.equal(await tableRows("Feeds").count(), 1);
  await looksRight("list");

  // A guarded run: the dialog names the deletes, Enter alone cancels, and an approval turns the feed green.
  await press("stock");
  await press("Approve");
  await seen("Let stock delete 60 rows?");
  await looksRight("question");
  await page.keyboard.press("Enter");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  assert.equal(await tableRows("Requests").count(), 2);
  await act("Approve");
  await seen("Healthy");
  await act("Run now");
  await act("Resend");
  assert.equal(await tableRows("Requests").count(), 4);
  assert.equal(await page.locator(".chart rect.deleted").count(), 1);
  await looksRight("feed");
  await press("#1");
  await act("Roll back");

  // Values and names stay text, and changed cells are marked.
  await page.goto(`${url}/#/${encodeURIComponent(hostile)}/2`);
  await seen("Updated 1");
  assert.deepEqual([await page.locator("del").innerText(), await page.locator("ins").innerText()], ["old", hostile]);
  assert.equal(await page.locator("main img").count(), 0);
  await looksRight("request");
  const download = page.waitForEvent("download");
  await press("↓ JSON Lines");
  assert.equal(JSON.parse(readFileSync(await (await download).path(), "utf8")).v, hostile);
  await press("History");
  await seen("nothing older");
  assert.equal(await tableRows("History").count(), 3);
  await looksRight("history");
  await page.getByLabel("id", { exact: true }).fill("nobody");
  await page.keyboard.press("Enter");
  await seen("no such row");

  // A million changes come a page at a time.
  await page.goto(`${url}/#/large/1`);
  await seen("All 1,000,000");
  await press("Next");
  await seen("Page 2");
  await page.keyboard.press("Enter");
  await seen("Page 3");
  assert.equal(await tableRows("Changes").count(), 100);
  assert.match(await tableRows("Changes").first().innerText(), /inserted\s+200\s/);

  assert.deepEqual(complaints, []);
  await page.goto(`${url}/#/nothing`);
  await seen('there is no feed "nothing"');
}
