// Finding and reading values: changed cells, a key's history, downloads.
import assert from "node:assert/strict";
import { join } from "node:path";
import { PHONE } from "./browser.js";

export async function changedCells({ page, press, tableRows, inSight, looksRight }, { url, before, after }) {
  await page.goto(`${url}/#/f/2`);
  const [long, far] = [tableRows("Changes").nth(0), tableRows("Changes").nth(1)];
  await inSight(long.locator("ins"));
  assert.match(await long.innerText(), /updated\s*note\s+1\s+same\s+….* the old end.*….* the new end/);
  await inSight(far.locator("ins"));
  assert.match(await far.innerText(), /updated\s*c70\s/);
  await looksRight("cells");

  await press("updated");
  const whole = page.getByRole("dialog");
  assert.deepEqual(
    [await whole.locator("del").textContent(), await whole.locator("ins").textContent()],
    [before, after],
  );
  assert.deepEqual(await whole.locator("mark").allTextContents(), ["old", "new"]);
  await inSight(whole.locator("ins mark"));
  await looksRight("whole");
  await page.keyboard.press("Escape");

  await page.setViewportSize(PHONE);
  await far.scrollIntoViewIfNeeded();
  await inSight(far.getByText("c70"));
}

export async function keyHistory({ page, seen, tableRows, shell, write }, { url }) {
  const steps = async () => (await tableRows("History").allInnerTexts()).map((row) => row.split(/\s+/).at(-1));
  await page.goto(`${url}/#/f/history?key.id=7`);
  await seen("nothing older");
  assert.deepEqual(await steps(), ["3", "23", "0102", "01"]);
  write("in.csv", "id,v\n007,4\n8,0\n");
  shell("run");
  await seen("#5");
  assert.deepEqual(await steps(), ["4", "34", "23", "0102", "01"]);
}

export async function saveEachFormat({ page, press }, { url, directory }) {
  await page.goto(`${url}/#/f`);
  for (const label of ["CSV", "CSV for spreadsheets", "TSV", "JSON Lines", "Parquet"]) {
    const [download] = await Promise.all([page.waitForEvent("download"), press(`↓ ${label}`)]);
    await download.saveAs(join(directory, label, download.suggestedFilename()));
  }
}
