// Where and when work runs: blocks on SMs, wave by wave, and the streams' copies and kernels over time.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { bytes, number, plural, time } from "../format";
import type { Activity, Drawing } from "../report";
import { Card, Choice, Legend, box, fractionsOf } from "./basics";

export function Waves({ waves }: Pick<Drawing, "waves">): JSX.Element {
  const names = waves.map(([wave]) => `Wave ${number(wave + 1)}`);
  const [name, setName] = useState("");
  const [pointed, setPointed] = useState<number>();
  const shown = Math.max(0, names.indexOf(name));
  const [sms = [], depth = 1] = [waves[shown]?.[1], waves[0]?.[1][0]?.length];
  const [total, idle] = [(waves.at(-1)?.[0] ?? 0) + 1, sms.filter((blocks) => blocks.length === 0).length];
  const own = sms[pointed ?? 0] ?? [];
  return (
    <Card
      title={`Blocks on SMs: ${plural(total, "wave")}`}
      tools={<Choice options={names} value={names[shown] ?? ""} set={setName} />}
      note={`Each column is one of the ${sms.length} multiprocessors (SMs), and each cell a block that it holds. A wave is all that run at once.${idle > 0 ? ` In this one, ${idle} SMs have nothing to do.` : ""}`}
    >
      <svg
        class="fill"
        viewBox={`0 0 ${sms.length} ${depth}`}
        preserveAspectRatio="none"
        role="img"
        aria-label="Blocks on SMs"
        onMouseMove={(event) => setPointed(Math.floor(fractionsOf(event)[0] * sms.length))}
      >
        <path class="idle" d={sms.map((_, sm) => box(sm + 0.08, 0, 0.84, depth)).join("")} />
        <path
          class="active"
          d={sms
            .flatMap((blocks, sm) => blocks.map((_, turn) => box(sm + 0.08, depth - turn - 0.94, 0.84, 0.88)))
            .join("")}
        />
        <path class="cursor" d={box(pointed ?? 0, 0, 1, depth)} />
      </svg>
      <p class="readout">
        SM {pointed ?? 0}:{" "}
        {own.length > 0 ? `${own.length === 1 ? "block" : "blocks"} ${own.join(", ")}` : "no block"}
      </p>
    </Card>
  );
}

const KINDS: [kind: string, label: string][] = [
  ["active", "kernel"],
  ["fetched", "copy in"],
  ["barrier", "copy out"],
  ["waiting", "other"],
];

function kindOf({ kind, direction }: Activity): string {
  if (kind === "kernel") return "active";
  return { "host to device": "fetched", "device to host": "barrier" }[direction ?? ""] ?? "waiting";
}

function describe(activity: Activity): string {
  const size = activity.bytes === undefined ? "" : ` of ${bytes(activity.bytes)}`;
  return `${activity.kernel ?? activity.kind}${size}${activity.direction ? `, ${activity.direction}` : ""}: ~${time(activity.end_ns - activity.start_ns)}`;
}

/** Each activity's start with the idle gaps before it left out, and the length of what remains. */
function closeGaps(timeline: Activity[]): [Map<Activity, number>, number] {
  const starts = new Map<Activity, number>();
  let [reached, idle] = [0, 0];
  for (const activity of timeline.toSorted((a, b) => a.start_ns - b.start_ns)) {
    idle += Math.max(0, activity.start_ns - reached);
    reached = Math.max(reached, activity.end_ns);
    starts.set(activity, activity.start_ns - idle);
  }
  return [starts, reached - idle];
}

/** A bar that is narrower than this has no room for its name. */
const LABELLED_SHARE = 0.12;

export function Streams({ timeline }: { timeline: Activity[] }): JSX.Element {
  const [pointed, setPointed] = useState<Activity>();
  if (timeline.length === 0)
    return (
      <Card title="Streams">
        <p class="empty">There was no host program, so there are no copies or streams to show.</p>
      </Card>
    );
  const [starts, length] = closeGaps(timeline);
  const streams = [...new Set(timeline.map(({ stream }) => stream))].sort((a, b) => a - b);
  const share = (nanoseconds: number): string => `${(100 * nanoseconds) / length}%`;
  return (
    <Card
      title={`Streams: ~${time(length)} at work`}
      tools={<Legend items={KINDS} />}
      note="The whole program, with time running to the right. Work in different streams can overlap. Idle gaps are left out."
    >
      <div class="scroll grow">
        {streams.map((stream) => (
          <div class="stream">
            <span>{stream === 0 ? "Default" : `Stream ${stream}`}</span>
            <div>
              {timeline
                .filter((it) => it.stream === stream)
                .map((it) => (
                  <i
                    class={kindOf(it)}
                    style={{ left: share(starts.get(it) ?? 0), width: share(it.end_ns - it.start_ns) }}
                    onMouseEnter={() => setPointed(it)}
                  >
                    {(it.end_ns - it.start_ns) / length > LABELLED_SHARE && (it.kernel ?? it.kind)}
                  </i>
                ))}
            </div>
          </div>
        ))}
      </div>
      <p class="readout">{pointed ? describe(pointed) : "Point at a bar to see what it is."}</p>
    </Card>
  );
}
