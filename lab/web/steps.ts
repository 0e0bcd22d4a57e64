// Finding one's way among a warp's steps.
import { lanesOf } from "./lanes";
import type { Access, Place, Row, Step, Walk, Warp } from "./report";

export interface Position {
  warp: number;
  step: number;
}

export function rowOf(walk: Walk, step: Step | undefined): Row | undefined {
  return step && walk.listing.rows[step.row];
}

export function isSamePlace(a: Place | undefined, b: Place | undefined): boolean {
  return a !== undefined && a.line === b?.line && a.file === b.file;
}

export function diverges(step: Step): boolean {
  return step.taken !== undefined && step.taken !== "0" && step.taken !== step.active;
}

export function passCount(access: Access): number {
  return Math.max(-1, ...access.passes) + 1;
}

export function isWasteful(access: Access): boolean {
  return access.sectors.length > access.idealSectors || passCount(access) > access.idealPasses;
}

/** The nearest step in a direction that passes the test, or else the end in that direction. */
export function seek(
  warp: Warp,
  from: number,
  direction: 1 | -1,
  test: (step: Step, index: number) => boolean,
): number {
  for (let index = from + direction; ; index += direction) {
    const step = warp.steps[index];
    if (!step) return index - direction;
    if (test(step, index)) return index;
  }
}

/** Does another line begin here, or the same line with other lanes? */
export function beginsLine(walk: Walk, warp: Warp, index: number): boolean {
  const [before, step] = [warp.steps[index - 1], warp.steps[index]];
  return before?.active !== step?.active || !isSamePlace(rowOf(walk, before), rowOf(walk, step));
}

/** The step that best shows what happens on a line: one that wastes something, if any does. */
export function bestStepAt(walk: Walk, place: Place): Position | undefined {
  const tests: ((step: Step) => boolean)[] = [
    (step) => step.accesses?.some(isWasteful) ?? false,
    (step) => diverges(step) || step.waiting !== undefined,
    (step) => step.accesses !== undefined,
    () => true,
  ];
  for (const test of tests) {
    for (const [warp, { steps }] of walk.warps.entries()) {
      const step = steps.findIndex((step) => isSamePlace(rowOf(walk, step), place) && test(step));
      if (step >= 0) return { warp, step };
    }
  }
  return undefined;
}

export interface Held {
  /** By lane. */
  values: (string | undefined)[];
  /** The lanes in which it has only just been assigned. */
  fresh: number[];
}

/** Each variable that has a value before a step runs, in the order of first assignment. */
export function variablesAt(warp: Warp, index: number): Map<number, Held> {
  const variables = new Map<number, Held>();
  for (const [at, step] of warp.steps.slice(0, index + 1).entries()) {
    for (const { variable, lanes, values } of step.assigned ?? []) {
      const held = variables.get(variable) ?? { values: [], fresh: [] };
      lanesOf(lanes).forEach((lane, nth) => (held.values[lane] = values[nth] ?? values[0]));
      variables.set(variable, { ...held, fresh: at === index ? lanesOf(lanes) : [] });
    }
  }
  return variables;
}
