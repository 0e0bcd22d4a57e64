// Unpacks the report that is in the page, and shows it.
import { render } from "preact";
import { App } from "./app";
import type { Report, Run } from "./report";
import "./style.css";
import { Failure } from "./views/overview";

const WATCH_INTERVAL_MS = 500;

function bytesOf(base64: string): Uint8Array<ArrayBuffer> {
  return Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
}

async function unpack(base64: string): Promise<Report | Run> {
  const bytes = bytesOf(base64);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** Under `--watch`, a script beside the page says which version is the newest. */
function followStamp(stamp: string, version: string): void {
  const script = document.createElement("script");
  script.src = `${encodeURIComponent(stamp)}?${Date.now()}`;
  // A stamp that fails to load is looked for again, like one that is not new.
  script.onload = script.onerror = () => {
    script.remove();
    if (Reflect.get(window, "labVersion") > version) location.reload();
    else setTimeout(() => followStamp(stamp, version), WATCH_INTERVAL_MS);
  };
  document.head.append(script);
}

async function main(data: HTMLElement, root: HTMLElement): Promise<void> {
  const report = await unpack(data.textContent ?? "");
  document.title = `${report.title}: minicuda lab`;
  root.replaceChildren();
  render("walks" in report ? <App report={report} /> : <Failure run={report} />, root);
  const { stamp, version } = data.dataset;
  if (stamp && version) followStamp(new TextDecoder().decode(bytesOf(stamp)), version);
}

const [data, root] = [document.getElementById("report"), document.getElementById("app")];
if (data && root) void main(data, root);
