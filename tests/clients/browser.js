import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";

export const DESKTOP = { width: 1360, height: 860 };
export const PHONE = { width: 375, height: 700 };

/** Headless Chromium that can reach no host but 127.0.0.1. */
export function openBrowser() {
  return chromium.launch({
    executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
    args: ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
}

/** What someone does with the page, and in a shell beside it. With $SCREENSHOTS, `looksRight` saves pictures there. */
export function operator(page, { directory, binary }) {
  const seen = (text) => page.getByText(text).first().waitFor();

  /** Reaches a control with the Tab key alone, and presses it. */
  async function press(text) {
    await page.locator("a, button").getByText(text, { exact: true }).first().waitFor();
    for (let tabs = 0; (await page.evaluate(() => document.activeElement.textContent)) !== text; tabs++) {
      assert.ok(tabs < 300, `Tab never reaches ${text}`);
      await page.keyboard.press("Tab");
    }
    await page.keyboard.press("Enter");
  }

  async function agree() {
    await page.getByRole("dialog").waitFor();
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
  }

  return {
    page,
    seen,
    press,
    agree,
    gone: (text) => page.getByText(text).first().waitFor({ state: "detached" }),
    tableRows: (name) => page.getByRole("region", { name }).locator("tbody tr"),
    write: (name, content) => writeFileSync(join(directory, name), content),
    /** Spares the wait for the next poll, as coming back to the tab does. */
    refresh: () => page.evaluate(() => document.dispatchEvent(new Event("visibilitychange"))),

    shell(words, status = 0) {
      try {
        execFileSync(binary, words.split(" "), { cwd: directory, stdio: "pipe" });
      } catch (error) {
        return assert.equal(error.status, status, error.message);
      }
      assert.equal(0, status);
    },

    async act(label, outcome = `${label}: done.`) {
      await press(label);
      await agree();
      await seen(outcome);
    },

    /** All of it is in the window, and no scrolling or cutting hides a part. */
    async inSight(locator) {
      const share = await locator.evaluate(
        (element) =>
          new Promise((resolve) =>
            new IntersectionObserver(([entry]) => resolve(entry.intersectionRatio)).observe(element),
          ),
      );
      assert.ok(share > 0.99, `only ${share} of ${locator} is in sight`);
    },

    /** The page fits a phone and a desktop, and is accessible in both colour schemes. */
    async looksRight(name) {
      await page.evaluate(axe.source);
      for (const [size, colorScheme] of [
        [PHONE, "dark"],
        [DESKTOP, "light"],
      ]) {
        await page.setViewportSize(size);
        await page.emulateMedia({ colorScheme });
        if (process.env.SCREENSHOTS)
          await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${size.width}.png`) });
        assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= size.width, `${name} overflows`);
        const { violations } = await page.evaluate(() => window.axe.run());
        assert.deepEqual(
          violations.map((violation) => `${violation.id}: ${violation.nodes[0].html}`),
          [],
        );
      }
    },
  };
}
