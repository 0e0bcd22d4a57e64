// Makes pages with the built minicuda, and opens them in headless Chromium.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

export const MINICUDA = process.env.MINICUDA ?? here("../../target/debug/minicuda");
export const folder = mkdtempSync(join(tmpdir(), "minicuda-lab-"));
export const options = {
  cwd: folder,
  encoding: "utf8",
  env: { ...process.env, MINICUDA_CACHE_DIR: here("../../target/tmp/cache") },
};
process.on("exit", () => rmSync(folder, { recursive: true }));

export const program = (name) => here(`programs/${name}`);

export function launchBrowser() {
  const found = () => execFileSync("sh", ["-c", "command -v chromium || command -v google-chrome"], options);
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? found().trim(),
    // Chromium's sandbox will not start as root.
    chromiumSandbox: process.getuid?.() !== 0,
    args: ["--disable-quic", "--disable-background-networking", "--disable-component-update"],
  });
}

let pages = 0;

/** The path of a new page. */
export function record(args, expectedStatus = 0) {
  const path = join(folder, `${pages++}.html`);
  const { status, stderr } = spawnSync(MINICUDA, ["lab", "-o", path, ...args], options);
  assert.equal(status, expectedStatus, stderr);
  return path;
}

/** The launches of `profile --json`. */
export function profile(args) {
  execFileSync(MINICUDA, ["profile", "--json", "profile.json", ...args], options);
  return JSON.parse(readFileSync(join(folder, "profile.json"), "utf8")).launches;
}

/** Hands the page to `use`, and fails if it logged anything or asked for anything but itself. */
export async function withPage(browser, path, use) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
  const [address, complaints] = [pathToFileURL(path).href, []];
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("dialog", (dialog) => complaints.push(dialog.message()));
  page.on("request", (request) => request.url() === address || complaints.push(request.url()));
  try {
    await page.goto(address);
    await page.waitForSelector("main");
    await use(page);
    assert.deepEqual(complaints, []);
  } finally {
    await page.close();
  }
}
