import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

/** Headless Chromium that can reach no host but the server's. */
export async function openBrowser(url) {
  const browser = await chromium.launch({
    executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
    args: ["--no-proxy-server", `--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE ${new URL(url).hostname}`],
  });
  const page = await browser.newPage({ viewport: { width: 1360, height: 860 } });
  page.setDefaultTimeout(60_000);
  return { browser, page };
}
