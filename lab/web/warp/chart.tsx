// Lanes against steps: the whole of a warp's divergence at a glance. Dragging across it scrubs.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { lanesOf, runsOf } from "../lanes";
import { Legend, box, fractionsOf } from "../parts/basics";
import type { Mark, Mask, Step } from "../report";
import { isWasteful } from "../steps";
import type { Moment } from "./view";

/** The height of the band of ticks above the lanes, as a part of theirs. */
const BAND = 0.16;

interface Props {
  moment: Moment;
  marks: Mark[];
  seek: (step: number) => void;
}

export function Chart({ moment: { walk, warp, index }, marks, seek }: Props): JSX.Element {
  const [{ steps }, lanes, band] = [warp, walk.warpSize, walk.warpSize * BAND];
  const layers = useMemo(() => {
    const ticks = (test: (step: Step) => boolean): string =>
      steps.map((step, at) => (test(step) ? box(at, -band, 1, band * 0.7) : "")).join("");
    return {
      active: shape(steps.map((step) => [step.active])),
      waiting: shape(steps.map((step) => step.waiting?.map(({ lanes }) => lanes) ?? [])),
      tick: ticks((step) => step.accesses !== undefined),
      late: ticks((step) => step.accesses?.some(isWasteful) ?? false),
    };
  }, [warp]);
  const scrub = (event: JSX.TargetedPointerEvent<SVGSVGElement>): void => {
    if (event.buttons > 0) seek(Math.floor(fractionsOf(event)[0] * steps.length));
  };
  return (
    <div class="card chart">
      <div class="card-head">
        <h2>Lanes (down) over steps (across)</h2>
        <Legend
          items={[
            ["active", "active"],
            ["waiting", "waiting"],
            ["blank", "ended or unused"],
            ["tick", "memory access"],
            ["late", "wasteful access"],
          ]}
        />
      </div>
      <svg
        viewBox={`0 ${-band} ${steps.length} ${lanes + band}`}
        preserveAspectRatio="none"
        onPointerDown={scrub}
        onPointerMove={scrub}
        role="img"
        aria-label="Lanes over steps"
      >
        {Object.entries(layers).map(([kind, path]) => (
          <path class={kind} d={path} />
        ))}
        {marks.map(({ step }) => (
          <path class="found" d={box(step, -band, 1, lanes + band)} />
        ))}
        <path class="cursor" d={box(index, -band, 1, lanes + band)} />
      </svg>
    </div>
  );
}

/** A box for each run of lanes in each run of steps that have the same masks. */
function shape(masks: Mask[][]): string {
  const starts = masks.flatMap((own, at) => (own.join() === masks[at - 1]?.join() ? [] : at));
  const boxes = starts.flatMap((start, nth) => {
    const width = (starts[nth + 1] ?? masks.length) - start;
    return (masks[start] ?? [])
      .flatMap((mask) => runsOf(lanesOf(mask)))
      .map(([first, last]) => box(start, first, width, last - first + 1));
  });
  return boxes.join("");
}
