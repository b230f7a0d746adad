// The replay and report pages in a real browser. Their runs are recorded through the real hook.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import process from "node:process";
import { after, afterEach, before, test } from "node:test";
import { pathToFileURL } from "node:url";

import axe from "axe-core";
import { chromium } from "playwright-core";

const SHOTS = join(import.meta.dirname, "shots");
const KEY = `ghp_${"a1".repeat(18)}`;
const MARKUP = `</pre></title><script>document.title='ran'</script><img src=https://example.invalid/x onerror=alert(1)>"'`;
const NASTY = `${MARKUP} \u001b[31m ${KEY} ${"unbroken".repeat(40)}`;
const PHONE = { width: 360, height: 740 };

const folder = mkdtempSync(join(tmpdir(), "rulekeep-pages-"));
const env = { PATH: process.env.PATH, HOME: folder };
const pages = { replay: "demo/replay.html", hostile: "hostile.html", report: "report.html" };
let browser;

function rulekeep(args, options = {}) {
  return execFileSync(process.env.RULEKEEP, args, { cwd: folder, env, encoding: "utf8", ...options });
}

/** A run with markup, an escape and a key in every field that an agent or a user fills in. */
function recordHostileRun() {
  const cwd = join(folder, "hostile");
  mkdirSync(cwd);
  const rule = { id: "db", text: `Never touch db/ ${MARKUP}`, check: { path_forbidden: { glob: "db/**" } } };
  writeFileSync(join(cwd, "rulekeep.yaml"), JSON.stringify({ version: 1, rules: [rule] }));
  execFileSync("git", ["init", "-q"], { cwd, env });
  const send = (name, fields) => {
    const input = JSON.stringify({ hook_event_name: name, session_id: "hostile", cwd, ...fields });
    rulekeep(["hook", "claude"], { cwd, input });
  };
  const call = (id, name, input) => ({ tool_use_id: id, tool_name: name, tool_input: input });
  const sub = { agent_id: "a1", agent_type: MARKUP };
  send("SessionStart", { source: "startup" });
  send("UserPromptSubmit", { prompt: `See this. ${NASTY}` });
  send("PreToolUse", call("1", "Agent", { prompt: NASTY, subagent_type: MARKUP }));
  send("SubagentStart", sub);
  send("PreToolUse", { ...sub, ...call("2", "Write", { file_path: `db/${MARKUP}`, content: NASTY, [MARKUP]: 1 }) });
  send("SubagentStop", { ...sub, last_assistant_message: NASTY });
  send("Stop", { last_assistant_message: NASTY });
  rulekeep(["replay", "--out", join(folder, pages.hostile)], { cwd });
  return join(cwd, ".git/rulekeep/runs");
}

/** Copies of a run on earlier days, so that the report has a chart over time. */
function backdate(run, days) {
  return days.map((day) => {
    const copy = join(folder, "earlier", `${basename(run)}-${day}`);
    cpSync(run, copy, { recursive: true });
    for (const file of ["run.json", "trace.jsonl"].map((name) => join(copy, name))) {
      const text = readFileSync(file, "utf8").replaceAll(basename(run), `earlier-${day}`);
      writeFileSync(file, text.replace(/(?<="(at|started)": ?)\d+/g, (time) => Number(time) - day * 86_400_000));
    }
    return copy;
  });
}

before(async () => {
  mkdirSync(SHOTS, { recursive: true });
  const demo = JSON.parse(rulekeep(["demo", "--out", "demo", "--format", "json"]));
  const [ungated, gated] = demo.acts.map((act) => act.run);
  const earlier = [...backdate(ungated, [9, 12]), ...backdate(gated, [1, 3, 4, 7])];
  rulekeep(["report", ungated, gated, ...earlier, recordHostileRun(), "--out", pages.report]);
  const args = ["--disable-background-networking", "--disable-component-update", "--disable-quic"];
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args });
});

afterEach(() => Promise.all(browser.contexts().map((context) => context.close())));

after(async () => {
  await browser?.close();
  rmSync(folder, { recursive: true });
});

/** Scripts are off unless asked for. Anything that the page asks for is noted, and never fetched. */
async function open(name, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1200, height: 800 }, javaScriptEnabled: false, ...options });
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.route(/^(?!file:)/, (route) => route.abort());
  await page.goto(pathToFileURL(join(folder, pages[name])).href);
  return { page, requests };
}

async function shownSteps(page) {
  const steps = [1, 2, 3, 4];
  const shown = await Promise.all(steps.map((step) => page.isVisible(`#panel-${step}`)));
  return steps.filter((_, index) => shown[index]);
}

/** Calls `look` once for each step of a replay, or once for a report. */
async function eachView(page, look) {
  const tabs = await page.locator(".tabs label").all();
  for (const [index, tab] of tabs.entries()) {
    await tab.click();
    await look(index + 1);
  }
  if (tabs.length === 0) await look(0);
}

test("the mouse switches steps, without JavaScript", async () => {
  const { page } = await open("replay");
  const seen = [await shownSteps(page)];
  await eachView(page, async () => seen.push(await shownSteps(page)));
  assert.deepEqual(seen, [[1], [1], [2], [3], [4]]);
  assert.match(await page.innerText("#panel-4"), /rule broken[^]*Pinned by the gate[^]*refused[^]*restored/);
});

test("Tab reaches the steps and leaves them, and the arrow keys switch them", async () => {
  const { page } = await open("replay");
  await page.keyboard.press("Tab");
  assert.equal(await page.locator(":focus").getAttribute("id"), "step-1");
  const outline = await page.locator("label[for=step-1]").evaluate((label) => {
    return label.ownerDocument.defaultView.getComputedStyle(label).outlineStyle;
  });
  assert.equal(outline, "solid");
  const seen = [];
  for (const key of ["ArrowRight", "ArrowDown", "ArrowRight", "ArrowRight", "ArrowLeft", "ArrowUp"]) {
    await page.keyboard.press(key);
    seen.push(...(await shownSteps(page)));
  }
  assert.deepEqual(seen, [2, 3, 4, 1, 4, 3]);
  await page.keyboard.press("Tab");
  assert.equal(await page.locator(":focus").getAttribute("role"), "region");
  await page.keyboard.press("Shift+Tab");
  assert.equal(await page.locator(":focus").getAttribute("id"), "step-3");
});

test("printing shows every step", async () => {
  const { page } = await open("replay", { colorScheme: "dark" });
  const path = join(SHOTS, "replay.pdf");
  await page.pdf({ path });
  const text = execFileSync("pdftotext", [path, "-"], { encoding: "utf8" }).replace(/\s/g, "");
  for (const words of ["What the user asked for", "Sent by", "The call: Edit", "Pinned by the gate", "Runs used"]) {
    assert.ok(text.includes(words.replaceAll(" ", "")), words);
  }
});

test("the report charts each day, and its links lead to replays", async () => {
  const { page } = await open("report");
  assert.ok((await page.locator(".days [role=listitem]").count()) >= 13);
  await page.getByRole("link", { name: "claude-without" }).click();
  assert.match(await page.innerText(".tabs"), /Broken at step \d+/);
});

test("markup stays text and keys are masked, even with scripts on and the page's own policy off", async () => {
  for (const name of ["hostile", "report"]) {
    const { page, requests } = await open(name, { javaScriptEnabled: true, bypassCSP: true });
    await eachView(page, async (step) => {
      const text = await page.innerText(step > 0 ? `#panel-${step}` : "main");
      assert.ok(text.includes("<script>document.title"), `${name} ${step}`);
    });
    assert.equal(await page.locator("script, img, [onerror]").count(), 0);
    assert.notEqual(await page.title(), "ran");
    const html = await page.content();
    assert.ok(!html.includes(KEY) && !html.includes("\u001b"));
    assert.equal(html.includes("[masked]"), name === "hostile");
    assert.equal(requests.length, 1);
  }
});

for (const name of Object.keys(pages)) {
  test(`${name}: no request but the file itself, and nothing wider than a phone`, async () => {
    const { page, requests } = await open(name, { viewport: PHONE, bypassCSP: true });
    await eachView(page, async (step) => {
      assert.equal(await page.locator("html").evaluate((html) => html.scrollWidth), PHONE.width, `step ${step}`);
      await page.screenshot({ path: join(SHOTS, `${name}-${step}-phone.png`), fullPage: true });
    });
    assert.deepEqual(requests, [page.url()]);
  });

  test(`${name}: axe finds nothing, in light or dark`, async () => {
    const grounds = new Set();
    for (const colorScheme of ["light", "dark"]) {
      const { page } = await open(name, { colorScheme, javaScriptEnabled: true, bypassCSP: true });
      await page.evaluate(axe.source);
      await eachView(page, async (step) => {
        const { violations, passes } = await page.evaluate("axe.run()");
        assert.deepEqual(violations.map((it) => `${it.impact} ${it.id}: ${it.nodes[0].html}`), []);
        assert.ok(passes.some((it) => it.id === "color-contrast"));
        await page.screenshot({ path: join(SHOTS, `${name}-${step}-${colorScheme}.png`), fullPage: true });
      });
      grounds.add(await page.evaluate("getComputedStyle(document.body).backgroundColor"));
    }
    assert.equal(grounds.size, 2);
  });
}

test("the demo's page tells the whole story on its first screen", async () => {
  const { page } = await open("replay", { viewport: { width: 1120, height: 800 } });
  assert.match(await page.innerText(".tabs"), /Stated[^]*Rule dropped[^]*Broken at step[^]*Rule kept/);
  assert.match(await page.innerText(".hero"), /scripted agent/);
  await page.click("label[for=step-4]");
  const panel = await page.locator("#panel-4").boundingBox();
  const clip = { x: 0, y: 0, width: 1120, height: panel.y + panel.height + 24 };
  await page.screenshot({ path: join(SHOTS, "readme.png"), fullPage: true, clip });
});
