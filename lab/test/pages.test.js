// Pages of real programs, used as a student would, and held against `profile --json`.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { MINICUDA, folder, launchBrowser, options, profile, program, record, withPage } from "./lab.js";

const LOADED = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum";
const REQUESTS = "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum";
const CONFLICTS = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum";
const DIVERGENT = "smsp__branch_targets_threads_divergent";
const PREFIXES = { ns: 1, µs: 1e3, ms: 1e6, B: 1, kB: 1e3, MB: 1e6, GB: 1e9 };

const browser = await launchBrowser();
after(() => browser.close());

const range = (length, value = (index) => index) => Array.from({ length }, (_, index) => value(index));
const text = (page, selector) => page.locator(selector).first().textContent();
const figure = (page, name) => text(page, `[data-figure=${name}]`);
const values = (page, name) => page.locator(`[data-variable=${name}] td`).allTextContents();
const lanes = async (page, state) => (await page.locator(`.lanes th.${state}`).allTextContents()).map(Number);
const currentLine = async (page) => Number(await page.locator(".source .current").getAttribute("data-line"));

/** The page draws after the key has been handled. */
async function press(page, ...keys) {
  for (const key of keys) {
    await page.keyboard.press(key);
    await page.evaluate(() => new Promise(requestAnimationFrame));
  }
}

/** Counts are shown whole; the rest have three digits, or are whole percentages. */
async function assertShows(page, { metrics }) {
  const cells = await page.locator("[data-metric]").all();
  assert.equal(cells.length, 10);
  for (const cell of cells) {
    const [key, shown] = [await cell.getAttribute("data-metric"), await cell.textContent()];
    const [, digits, unit] = shown.match(/^~?([\d,.]+) ?(.*)$/);
    const value = Number(digits.replaceAll(",", "")) * (PREFIXES[unit] ?? 1);
    const slack = unit in PREFIXES ? metrics[key] / 200 : 0.5;
    assert.ok(Math.abs(value - metrics[key]) <= slack, `${key} is ${metrics[key]}, not ${shown}`);
  }
}

async function visitEveryView(page) {
  for (const key of "1234567") {
    await press(page, key);
    assert.ok((await page.locator("main .card").count()) > 0);
    assert.doesNotMatch(await text(page, "main"), /NaN|undefined|Infinity/);
  }
}

test("a divergent kernel runs one path and then the other", async () => {
  const args = [program("divergent.cu")];
  await withPage(browser, record(args), async (page) => {
    const [launch] = profile(args);
    await assertShows(page, launch);
    assert.equal(launch.metrics[DIVERGENT], 0);
    await press(page, "3", "d");
    assert.equal(await currentLine(page), 5);
    assert.match(await text(page, ".narration"), /diverges.*Optimised code has no branch/);
    assert.deepEqual(await values(page, "n"), range(32, String));

    await press(page, "ArrowRight");
    const [evens, odds] = [range(16, (n) => 2 * n), range(16, (n) => 2 * n + 1)];
    assert.deepEqual([await lanes(page, "active"), await lanes(page, "waiting")], [evens, odds]);
    await press(page, "ArrowDown");
    assert.deepEqual([await currentLine(page), await lanes(page, "active")], [8, odds]);

    await press(page, "End");
    assert.deepEqual(await lanes(page, "active"), range(32));
    const results = range(32, (n) => String(n % 2 ? 3 * n + 1 : n / 2));
    assert.deepEqual(await values(page, "n"), results);
    await press(page, "Shift+D");
    assert.deepEqual(await values(page, "n"), range(32, String), "going back restores the values");

    await press(page, "w");
    assert.equal((await lanes(page, "unused")).length, 24);
    await press(page, "Home", "Space");
    await page.waitForFunction(() => /^Step 3 /.test(document.querySelector(".position").textContent));
    await visitEveryView(page);
  });
});

test("a strided copy fetches the sectors that the profiler counts", async () => {
  const args = [program("strided.cu")];
  await withPage(browser, record(args), async (page) => {
    const [strided, dense] = profile(args);
    await assertShows(page, strided);
    await page.click(".source [data-line='4']");
    assert.equal(strided.metrics[LOADED] / strided.metrics[REQUESTS], 16);
    assert.equal(await figure(page, "sectors"), "16 sectors");
    assert.match(await text(page, ".tally"), /128 of 512 bytes are useful/);

    await press(page, "]", "m");
    assert.equal(await figure(page, "sectors"), `${dense.metrics[LOADED] / dense.metrics[REQUESTS]} sectors`);
    await press(page, "1");
    await assertShows(page, dense);
    await press(page, "[", "6");
    const compared = await page.locator(`[data-metric='${LOADED}']`).allTextContents();
    assert.deepEqual(compared.map(Number), [strided.metrics[LOADED], dense.metrics[LOADED]]);
    await visitEveryView(page);
  });
});

test("a million-thread transpose shows its bank conflicts in a small page", async () => {
  const args = [program("transpose.cu")];
  const path = record(args);
  assert.ok(statSync(path).size < 5e6);
  await withPage(browser, path, async (page) => {
    const [plain, padded] = profile(args);
    assert.deepEqual([plain.metrics[CONFLICTS], padded.metrics[CONFLICTS]], [31 * 32768, 0]);
    await assertShows(page, plain);
    assert.match(await figure(page, "recorded"), /in 2 of 1,024 blocks/);
    await page.click(".item .primary");
    assert.deepEqual([await currentLine(page), await figure(page, "passes")], [9, "32 passes"]);

    await press(page, "]", "End", "Shift+M", "Shift+M");
    assert.deepEqual([await currentLine(page), await figure(page, "passes")], [9, "1 pass"]);
    await press(page, "1");
    await assertShows(page, padded);
    await visitEveryView(page);
  });
});

test("a race leads to its step and lanes", async () => {
  const args = [program("race.cu")];
  await withPage(browser, record([...args, "--check"], 1), async (page) => {
    const [launch] = profile(args);
    await assertShows(page, launch);
    await page.locator(".finding", { hasText: "race" }).first().getByText("Go to the step").click();
    assert.match(await text(page, ".narration.found"), /staged/);
    assert.ok([5, 6].includes(await currentLine(page)));
    assert.ok((await lanes(page, "faulty")).length > 0);
    await visitEveryView(page);
  });
});

test("a barrier that only some lanes reach leads to the others", async () => {
  const body = "if (threadIdx.x < 4) __syncthreads();\nelse __syncthreads();";
  writeFileSync(
    join(folder, "wait.cu"),
    `// launch: wait<<<1, 32>>>()\n__global__ void wait() {\n${body}\n}`,
  );
  await withPage(browser, record(["wait.cu", "--check"], 1), async (page) => {
    await page.click("text=Go to the step");
    assert.deepEqual([await currentLine(page), await lanes(page, "faulty")], [3, range(4)]);
    await press(page, "Shift+D");
    assert.match(await text(page, ".narration"), /first lanes 4–31, then lanes 0–3/);
  });
});

test("a breakpoint opens on the thread that it found", async () => {
  await withPage(
    browser,
    record([program("strided.cu"), "--break", "5", "--when", "i == 300"]),
    async (page) => {
      assert.deepEqual([await currentLine(page), await lanes(page, "faulty")], [5, [12]]);
      assert.equal((await values(page, "i"))[12], "300");
    },
  );
});

test("the explorer asks first, and agrees with the profiler", async () => {
  const args = [program("strided.cu")];
  await withPage(browser, record(args), async (page) => {
    const [{ metrics }] = profile(args);
    await press(page, "7");
    await page.locator("[name=strides]").fill("4");
    assert.match(await text(page, ".example"), /float x = a\[0 \+ lane \* 4\]/);
    assert.equal(await page.locator("[data-figure]").count(), 0);
    for (const [space, guess] of Object.entries({ global: "16", shared: "1" })) {
      await page.locator(`.${space} [name=guess]`).fill(guess);
      await page.click(`.${space} button`);
    }
    assert.deepEqual(await page.locator(".change").allTextContents(), ["Right.", "You said 1."]);
    assert.equal(await figure(page, "sectors"), `${metrics[LOADED] / metrics[REQUESTS]} sectors`);
    assert.equal(await figure(page, "passes"), "4 passes");
  });
});

test("HTML in source, file names and output stays text", async () => {
  const markup = "</script><img src=x onerror=alert(1)><!--";
  const name = "<img src=x onerror=alert(2)>&amp;.cu";
  const source = `#include <stdio.h>
__global__ void greet() {
    printf("${markup} %d\\n", threadIdx.x); // ${markup}
}
int main() { greet<<<1, 1>>>(); cudaDeviceSynchronize(); }`;
  writeFileSync(join(folder, name), source);
  await withPage(browser, record([name]), async (page) => {
    assert.equal(await text(page, ".output"), `${markup} 0\n`);
    assert.ok((await text(page, ".source [data-line='3']")).includes(`// ${markup}`));
    assert.equal(await text(page, ".source .label"), name);
    assert.ok((await page.title()).startsWith(name));
    for (const key of "1234567") {
      await press(page, key);
      assert.equal(await page.locator("img").count(), 0);
    }
  });
});

test("under --watch the open page follows each save, mistakes too", async (t) => {
  const save = (value) =>
    writeFileSync(
      join(folder, "saved.cu"),
      `// launch: fill<<<1, 2>>>(zeros(2))\n__global__ void fill(int *a) { a[threadIdx.x] = ${value}; }\n`,
    );
  save("111");
  const watcher = spawn(MINICUDA, ["lab", "--watch", "saved.cu"], options);
  t.after(() => watcher.kill());
  while (!String(await once(watcher.stderr, "data")).includes("watching"));
  const page = await browser.newPage();
  await page.goto(pathToFileURL(join(folder, "saved.html")).href);
  for (const [shown, next] of [["111", "misspelt"], ["misspelt", "222"], ["222"]]) {
    await page.locator(".output", { hasText: shown }).waitFor();
    if (next) save(next);
  }
  assert.match(await text(page, ".source"), /= 222;/);
});
