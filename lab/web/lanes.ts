// Sets of lanes.
import type { Mask, Step, Warp } from "./report";

export type LaneState = "active" | "waiting" | "ended" | "unused";

const cache = new Map<Mask, number[]>();

export function lanesOf(mask: Mask): number[] {
  const known = cache.get(mask);
  if (known) return known;
  const bits = BigInt(`0x${mask}`);
  const lanes = range(64).filter((lane) => (bits >> BigInt(lane)) & 1n);
  cache.set(mask, lanes);
  return lanes;
}

export function range(count: number): number[] {
  return Array.from({ length: count }, (_, index) => index);
}

export function stateOf(lane: number, warp: Warp, step: Step): LaneState {
  if (lanesOf(step.active).includes(lane)) return "active";
  if (step.waiting?.some((path) => lanesOf(path.lanes).includes(lane))) return "waiting";
  return lanesOf(warp.lanes).includes(lane) ? "ended" : "unused";
}

/** The first and last of each run of neighbours. */
export function runsOf(lanes: number[]): [number, number][] {
  const runs: [number, number][] = [];
  for (const lane of lanes) {
    const last = runs.at(-1);
    if (last && last[1] + 1 === lane) last[1] = lane;
    else runs.push([lane, lane]);
  }
  return runs;
}

/** As in "lanes 0–3, 8". */
export function lanesInWords(lanes: number[]): string {
  const parts = runsOf(lanes).map(([first, last]) => (first === last ? `${first}` : `${first}–${last}`));
  const shown = parts.length > 5 ? [...parts.slice(0, 3), `… ${parts.at(-1)}`] : parts;
  return `${lanes.length === 1 ? "lane" : "lanes"} ${shown.join(", ")}`;
}
