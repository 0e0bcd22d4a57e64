// Where the reader is. It is kept in the address, so a link or a reload comes back to the same step.
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Report, Walk } from "./report";

export const VIEWS = ["Overview", "Launch", "Warp", "SM", "Limits", "Compare", "Explorer"] as const;
export type View = (typeof VIEWS)[number];

export interface State {
  view: View;
  walk: number;
  warp: number;
  step: number;
}

export type Go = (change: Partial<State>) => void;

export interface ViewProps {
  report: Report;
  walk: Walk;
  state: State;
  go: Go;
}

/** Browsers refuse to change the address many times a second. */
const SAVE_DELAY_MS = 150;

export function useLabState(report: Report): [State, Go] {
  const [state, setState] = useState(() => clamped(report, fromAddress(report)));
  useEffect(() => {
    const fields = Object.entries(state).map(([key, value]) => [key, String(value)]);
    const timer = setTimeout(
      () => history.replaceState(null, "", `#${new URLSearchParams(fields)}`),
      SAVE_DELAY_MS,
    );
    return () => clearTimeout(timer);
  }, [state]);
  const go: Go = (change) =>
    setState((old) => {
      const restart = change.walk !== undefined && change.walk !== old.walk ? { warp: 0, step: 0 } : {};
      return clamped(report, { ...old, ...restart, ...change });
    });
  return [state, go];
}

/** Calls `act` for each key that is meant for the page. If that returns true, the browser does not get it. */
export function useKeys(act: (event: KeyboardEvent) => boolean): void {
  useLayoutEffect(() => {
    const listener = (event: KeyboardEvent): void => {
      const target = event.target instanceof Element ? event.target : document.body;
      const isForControl =
        target.closest("input, select") || (event.key === " " && target.closest("button, summary"));
      if (!(isForControl || event.ctrlKey || event.metaKey || event.altKey) && act(event))
        event.preventDefault();
    };
    window.addEventListener("keydown", listener);
    return () => window.removeEventListener("keydown", listener);
  });
}

/** Without an address, a thread that was searched for is what the reader has come to see. */
function fromAddress(report: Report): State {
  const fields = new URLSearchParams(location.hash.slice(1));
  const view = VIEWS.find((name) => name === fields.get("view"));
  const read = (key: string): number => Math.trunc(Number(fields.get(key))) || 0;
  if (view) return { view, walk: read("walk"), warp: read("warp"), step: read("step") };
  for (const [walk, { marks }] of report.walks.entries()) {
    const mark = marks.find(({ code }) => code === "break" || code === "nonfinite");
    if (mark) return { view: "Warp", walk, warp: mark.warp, step: mark.step };
  }
  return { view: "Overview", walk: 0, warp: 0, step: 0 };
}

function clamped(report: Report, state: State): State {
  const within = (index: number, list: unknown[] = []): number =>
    Math.max(0, Math.min(index, list.length - 1));
  const walk = within(state.walk, report.walks);
  const warp = within(state.warp, report.walks[walk]?.warps);
  return { view: state.view, walk, warp, step: within(state.step, report.walks[walk]?.warps[warp]?.steps) };
}
