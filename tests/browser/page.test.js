// The pages that mergewalk writes, in Chromium. `cargo build` first; CHROMIUM names a browser that is not on PATH.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const MARKUP = `</script><script>alert(1)</script><img src=x onerror="alert(2)"><!--&amp;`;

const run = (program, ...args) => execFileSync(program, args, { encoding: "utf8" });
const mergewalk = (...args) => run(join(import.meta.dirname, "../../target/debug/mergewalk"), ...args);
const folder = mkdtempSync(join(tmpdir(), "mergewalk-"));
const executablePath = process.env.CHROMIUM ?? run("sh", "-c", "command -v chromium").trim();
const browser = await chromium.launch({ executablePath });
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

// The test fails if the page raises an error, opens a dialog or asks for anything but itself.
async function open(context, path, hash = "") {
  const [page, url, incidents] = [await browser.newPage(), pathToFileURL(path).href, []];
  page.on("pageerror", (error) => incidents.push(error.message));
  page.on("console", (message) => incidents.push(message.text()));
  page.on("dialog", (dialog) => incidents.push(dialog.message()) && dialog.dismiss());
  page.on("request", (request) => request.url().startsWith(url) || incidents.push(request.url()));
  context.after(() => page.close().then(() => assert.deepEqual(incidents, [])));
  await page.goto(url + hash);
  return page;
}

function openTrace(context, args, hash) {
  const path = join(folder, "walk.html");
  writeFileSync(path, mergewalk("trace", "--format", "html", ...args));
  return open(context, path, hash);
}

const tokensOf = (page) => page.locator(".current .token").allTextContents();

test("the arrow keys step through the walk", async (context) => {
  const page = await openTrace(context, ["-t", "cl100k", "strawberry jam"]);
  const after = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
    return [await page.textContent("#position"), (await tokensOf(page)).join(" ")];
  };
  assert.deepEqual(await after("ArrowLeft"), ["step 0/10", "s t r a w b e r r y · j a m"]);
  assert.deepEqual(await page.locator("tr.next td").allTextContents(), ["261", "e + r", "er", ""]);
  assert.equal(await page.locator(".token", { hasText: "berry" }).isVisible(), false);
  assert.deepEqual(await after("ArrowRight"), ["step 1/10", "s t r a w b er r y · j a m"]);
  assert.match(await page.textContent("#sentence"), /^Joined e \+ r → er \(rank 261\)/);
  assert.deepEqual(await after("End", "ArrowRight"), ["step 10/10", "str aw berry ·jam"]);
  await page.getByText("str", { exact: true }).click();
  assert.equal(await page.textContent("#position"), "step 4/10");
  await page.focus("#slider");
  assert.equal((await after("ArrowLeft"))[0], "step 3/10");
});

test("the last step has the ids of encode, and a link leads there", async (context) => {
  for (const args of [["-t", "o200k", "敏捷的\n  fox 👩‍🔬"], ["-t", "tiny", "--add-special", "aé"], [""]]) {
    const page = await openTrace(context, args, "#step=9999");
    assert.deepEqual(JSON.parse(await page.textContent("#ids")), JSON.parse(mergewalk("encode", "--format", "json", ...args)).ids);
  }
});

test("markup in the text stays text in a trace", async (context) => {
  const page = await openTrace(context, [MARKUP], "#step=9999");
  assert.equal((await tokensOf(page)).join(""), MARKUP.replaceAll(" ", "·"));
  assert.equal(await page.locator("img").count(), 0);
});

test("markup in the text stays text in a snapshot", async (context) => {
  for (const path of ["screen.html", "screen.svg"].map((name) => join(folder, name))) {
    mergewalk("--snapshot", path, MARKUP + "\uFFFF");
    const page = await open(context, path);
    assert.equal(await page.locator("img, script, parsererror").count(), 0);
    assert.ok((await page.locator(":root").textContent()).replaceAll("\n", "").includes(MARKUP.replaceAll(" ", "·")));
  }
});

test("each slide fills the window, keeps text as text, and has labels that can be projected", async (context) => {
  const [walk, training, corpus] = ["walk-slides.html", "training.html", "corpus.txt"].map((name) => join(folder, name));
  writeFileSync(walk, mergewalk("trace", "--format", "slides", "--", MARKUP));
  writeFileSync(corpus, MARKUP);
  mergewalk("train", corpus, "--vocab-size", "270", "--slides", training);
  for (const path of [walk, training]) {
    const page = await open(context, path);
    const measure = (slide) => [slide.scrollHeight, parseFloat(slide.computedStyleMap().get("font-size").toString())];
    const slides = await Promise.all((await page.locator("section").all()).map((slide) => slide.evaluate(measure)));
    assert.ok(slides.length > 10 && slides.every(([height, size]) => height === page.viewportSize().height && size > 28));
    assert.equal(await page.locator("img, script").count(), 0);
  }
});
