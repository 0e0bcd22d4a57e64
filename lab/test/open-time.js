// A benchmark: the size of a million-thread launch's page, and how long it takes to open beside an empty one.
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { folder, launchBrowser, program, record } from "./lab.js";

const RUNS = 5;

async function medianOpenTime(browser, path) {
  const times = [];
  while (times.length < RUNS) {
    const page = await browser.newPage();
    const start = performance.now();
    await page.goto(pathToFileURL(path).href);
    await page.waitForSelector("main");
    times.push(performance.now() - start);
    await page.close();
  }
  return times.sort((a, b) => a - b)[RUNS >> 1];
}

const empty = join(folder, "empty.html");
writeFileSync(empty, "<main>Empty</main>");
const pages = {
  "an empty page": empty,
  "transpose.cu": record([program("transpose.cu")]),
  "matmul.cu 1024": record([
    fileURLToPath(new URL("../../examples/matmul.cu", import.meta.url)),
    "--",
    "1024",
  ]),
};
const browser = await launchBrowser();
for (const [name, path] of Object.entries(pages)) {
  const [size, time] = [statSync(path).size / 1000, await medianOpenTime(browser, path)];
  console.log(`${name}: ${size.toFixed(0)} kB, ${time.toFixed(0)} ms`);
}
await browser.close();
