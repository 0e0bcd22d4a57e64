// One SM, cycle by cycle: what each scheduler issues, and what each of its warps is waiting for.
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { number, percent, plural } from "../format";
import { range } from "../lanes";
import { Card, Choice, Legend, Missing, box, fractionsOf } from "../parts/basics";
import type { Schedule, Span } from "../report";
import type { ViewProps } from "../state";

/** Nsight Compute's stall reasons, in as few colours as can be told apart. */
const GROUPS: [kind: string, label: string, stalls: string[]][] = [
  ["issuing", "issuing", ["selected"]],
  ["waiting", "ready, not picked", ["not_selected"]],
  ["arithmetic", "waiting for arithmetic or a branch", ["wait", "math_pipe_throttle", "branch_resolving"]],
  ["fetched", "for global memory", ["long_scoreboard", "lg_throttle", "drain", "membar"]],
  ["late", "for shared memory or a special unit", ["short_scoreboard", "mio_throttle"]],
  ["barrier", "at a barrier", ["barrier"]],
];
const MODES = ["Interleaving on", "Interleaving off"] as const;
const ZOOMS = ["All", "1000 cycles", "200 cycles"] as const;
/** The height of a scheduler's own row, in warps' rows. */
const SLOTS = 2;

export function Multiprocessor({ report, walk }: ViewProps): JSX.Element {
  const [mode, setMode] = useState<(typeof MODES)[number]>(MODES[0]);
  const [zoom, setZoom] = useState<(typeof ZOOMS)[number]>("All");
  const [scrolled, setScrolled] = useState(0);
  const [readout, setReadout] = useState("Point at a warp to see what it is doing.");
  const drawing = walk.figures?.drawing;
  if (!drawing)
    return (
      <main>
        <Card title="One SM">
          <Missing what="timeline" />
        </Card>
      </main>
    );
  const schedule = mode === MODES[0] ? drawing.interleaved : drawing.blocking;
  const width = Math.min(schedule.horizon, parseInt(zoom) || Infinity);
  const start = Math.min(scrolled, schedule.horizon - width);
  const note =
    mode === MODES[0]
      ? `A scheduler issues from one of its warps in each cycle. While some wait, it turns to others: that is how a GPU hides latency. Turn that off, and the kernel takes ~${number(drawing.slowdown)} times as long.`
      : `No GPU works like this: each scheduler sits idle until a load has come back, though other warps are ready (grey). The kernel takes ~${number(drawing.slowdown)} times as long.`;
  return (
    <main>
      <Card
        class="grow"
        title={`One SM with ${plural(schedule.slots.length, "warp")}: its first ${number(schedule.horizon)} cycles`}
        note={note}
        tools={
          <>
            <Choice options={MODES} value={mode} set={setMode} />
            <Choice options={ZOOMS} value={zoom} set={setZoom} />
          </>
        }
      >
        <Legend
          items={[...GROUPS.map(([kind, label]): [string, string] => [kind, label]), ["blank", "no warp"]]}
        />
        <div class="schedulers">
          {range(report.device.schedulers).map((index) => (
            <Scheduler
              schedule={schedule}
              index={index}
              count={report.device.schedulers}
              start={start}
              width={width}
              read={setReadout}
            />
          ))}
        </div>
        <div class="controls">
          <span>Cycle {number(start)}</span>
          <input
            type="range"
            aria-label="First cycle"
            max={schedule.horizon - width}
            value={start}
            disabled={width === schedule.horizon}
            onInput={(event) => setScrolled(event.currentTarget.valueAsNumber)}
          />
          <span>{number(start + width)}</span>
        </div>
        <p class="readout">{readout}</p>
      </Card>
    </main>
  );
}

interface Props {
  schedule: Schedule;
  index: number;
  count: number;
  start: number;
  width: number;
  read: (text: string) => void;
}

function Scheduler({ schedule, index, count, start, width, read }: Props): JSX.Element {
  const { warps, issues, paths } = useMemo(() => {
    const warps = schedule.slots.filter((_, slot) => slot % count === index);
    const bar = ([from, until]: Span, y: number, height: number): string =>
      box(from, y, until - from, height);
    const paths = GROUPS.map(([kind, , stalls]) => ({
      kind,
      d: warps
        .flatMap((spans, row) =>
          spans.filter((span) => stalls.includes(span[2])).map((span) => bar(span, SLOTS + row, 0.85)),
        )
        .join(""),
    }));
    const issues = warps.flat().filter((span) => span[2] === "selected");
    paths.push({ kind: "issuing", d: issues.map((span) => bar(span, 0, SLOTS - 0.5)).join("") });
    return { warps, issues, paths };
  }, [schedule]);
  const [busy, rows] = [
    issues.reduce((sum, [from, until]) => sum + until - from, 0),
    SLOTS + Math.max(warps.length, 4),
  ];
  const point = (event: JSX.TargetedMouseEvent<SVGSVGElement>): void => {
    const [across, down] = fractionsOf(event);
    const [cycle, row] = [Math.floor(start + across * width), Math.floor(down * rows) - SLOTS];
    const span = warps[row]?.find(([from, until]) => from <= cycle && cycle < until);
    if (span)
      read(
        `Warp ${row * count + index}, cycles ${number(span[0])} to ${number(span[1])}: ${span[2]}, because of line ${span[3]}.`,
      );
  };
  return (
    <div class="scheduler">
      <div>
        <strong>Scheduler {index}</strong>
        <span class="hint">top row: its issue slots, {percent((100 * busy) / schedule.horizon)} used</span>
        <span class="hint">below: {plural(warps.length, "warp")}</span>
      </div>
      <svg
        viewBox={`${start} 0 ${width} ${rows}`}
        preserveAspectRatio="none"
        onMouseMove={point}
        role="img"
        aria-label={`Scheduler ${index}`}
      >
        <path class="idle" d={box(0, 0, schedule.horizon, SLOTS - 0.5)} />
        {paths.map(({ kind, d }) => (
          <path class={kind} d={d} />
        ))}
      </svg>
    </div>
  );
}
