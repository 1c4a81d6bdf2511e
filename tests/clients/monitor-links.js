// What lies between the page and the server: silence, logons, TLS and proxies.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { PHONE } from "./browser.js";

const PREFIX = "/tools/delta";

/** Serves `url` under a path. `meddle` may answer a call itself, and then returns true. */
async function withProxy(url, use) {
  const proxy = { meddle: () => false };
  const server = createServer((call, answer) => {
    if (!call.url.startsWith(`${PREFIX}/`)) return answer.writeHead(404).end();
    if (proxy.meddle(call, answer)) return;
    const forwarded = { "x-forwarded-for": "127.0.0.1", "x-forwarded-prefix": PREFIX };
    const options = { method: call.method, headers: { ...call.headers, ...forwarded }, agent: false };
    const onward = request(url + call.url.slice(PREFIX.length), options, (reply) => {
      reply.on("error", () => answer.destroy()).pipe(answer.writeHead(reply.statusCode, reply.headers));
    });
    call.pipe(onward.on("error", () => answer.destroy()));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  try {
    await use(Object.assign(proxy, { url: `http://127.0.0.1:${server.address().port}${PREFIX}/` }));
  } finally {
    server.close().closeAllConnections();
  }
}

const isGrey = (page) => page.locator("main").evaluate((main) => getComputedStyle(main).filter === "grayscale(1)");

export async function silentServer({ page, seen, gone, refresh, inSight, looksRight }, { url, pid }) {
  await page.clock.install();
  await page.goto(url);
  await seen("none needs attention");
  await seen(/Updated \d+ s ago/);
  assert.ok(!(await isGrey(page)));
  await page.evaluate(() => scrollTo(0, 900));
  process.kill(pid, "SIGSTOP");
  try {
    // Once to end a poll that was half answered, and once for one that begins in the silence.
    for (const _ of [1, 2]) {
      await refresh();
      await page.clock.fastForward("02:00");
    }
    await seen("No answer from the server. What you see is from");
    await seen(/Updated [2-9] min ago/);
    assert.ok((await page.evaluate(() => scrollY)) > 500);
    await inSight(page.getByRole("alert"));
    assert.ok(await isGrey(page));
    await looksRight("old");
  } finally {
    process.kill(pid, "SIGCONT");
  }
  await gone("What you see is from");
  assert.ok(!(await isGrey(page)));

  // An answer that is merely late counts as well, and so does a refusal.
  await page.route("**/api/feeds", () => {});
  await refresh();
  await page.clock.fastForward(16_000);
  await seen("What you see is from");
  await page.route("**/api/feeds", (route) => route.fulfill({ status: 500, json: { error: { message: "disk" } } }));
  await refresh();
  await seen("The server says: disk.");
  assert.ok(await isGrey(page));
  await page.unrouteAll();
  await gone("What you see is from");

  process.kill(pid, "SIGTERM");
  await seen("No answer from the server");
  await page.setViewportSize(PHONE);
  await inSight(page.getByRole("alert"));
}

export async function noPassword({ page }, { url }) {
  const challenged = page.waitForResponse((reply) => reply.status() === 401);
  await page.goto(url).catch(() => {});
  await challenged;
  assert.equal(await page.getByText("needs attention").count(), 0);
}

export async function readerOnly({ page, seen, press, looksRight }, { url }) {
  await page.goto(url);
  await seen("This token only reads");
  await press("f");
  await seen("Healthy");
  await seen("This token only reads");
  assert.equal(await page.getByRole("button", { name: /Run now|Resend/ }).count(), 0);
  await looksRight("reader");
}

export async function actor({ page, act, press }, { url }) {
  await page.goto(`${url}/#/f`);
  await act("Run now");
  assert.equal(await page.getByText("This token only reads").count(), 0);
  await Promise.all([page.waitForEvent("download"), press("↓ CSV")]);
}

export async function behindProxy({ page, seen, gone, press, act, refresh }, { url }) {
  await withProxy(url, async (proxy) => {
    await page.goto(proxy.url);
    await press("f");
    await act("Run now");

    // Polls that the proxy fails, or drops, do not fail the action.
    let polls = 0;
    proxy.meddle = (call, answer) =>
      call.url.includes("/actions/") &&
      ++polls <= 4 &&
      (polls === 1 ? answer.writeHead(502).end("<h1>Bad Gateway</h1>") : answer.destroy());
    await act("Resend");
    assert.ok(polls > 4);

    proxy.meddle = (call, answer) => call.method === "POST" && answer.writeHead(504).end("<h1>Timeout</h1>");
    await act("Run now", "Run now: how it ended is not known.");

    let saved = 0;
    page.on("download", () => saved++);
    proxy.meddle = (call, answer) => {
      if (!call.url.includes("/download")) return false;
      answer.write("id,v\n1,", () => answer.destroy());
      return true;
    };
    await press("↓ CSV");
    await seen("The download of f.csv broke off, and nothing was saved.");
    proxy.meddle = () => false;
    await Promise.all([page.waitForEvent("download"), press("↓ CSV")]);
    await gone("broke off");
    assert.equal(saved, 1);

    proxy.meddle = (_, answer) => answer.writeHead(502).end("<h1>Bad Gateway</h1>");
    await refresh();
    await seen("No answer from the server");
    proxy.meddle = () => false;
    await refresh();
    await gone("No answer from the server. What you see");

    await press("OData");
    await seen(`${proxy.url}odata/f/$metadata`);
  });
}
