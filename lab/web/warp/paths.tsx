// What a step does and what the other lanes wait for, in words and as strips of lanes.
import type { JSX } from "preact";
import { sentence } from "../format";
import { lanesInWords, lanesOf, range } from "../lanes";
import { DIVERGENT, metric } from "../metrics";
import { Card, Prose } from "../parts/basics";
import type { Mark, Mask, Step, Wait, Walk } from "../report";
import { diverges, isSamePlace, rowOf } from "../steps";
import type { Moment } from "./view";

const REASONS: Record<Wait, (line: number) => string> = {
  turn: (line) => `went the other way, and will run from line ${line}`,
  reconvergence: (line) => `wait at line ${line} for the others to rejoin them`,
  barrier: (line) => `wait at the barrier on line ${line}`,
  collective: (line) => `wait on line ${line} for the lanes that they named`,
};

const DEEDS = { load: "load from", store: "store to", atomic: "update" };

export function Narration({ moment, marks }: { moment: Moment; marks: Mark[] }): JSX.Element {
  const mark = marks.find(({ step }) => step === moment.index);
  return (
    <p class={mark ? "narration found" : "narration"} aria-live="polite">
      <Prose
        text={
          mark
            ? `${sentence(mark.message)} Marked below: ${lanesInWords(lanesOf(mark.lanes))}.`
            : describe(moment)
        }
      />
    </p>
  );
}

function describe({ walk, warp, step, index }: Moment): string {
  const [active, text] = [lanesOf(step.active), rowOf(walk, step)?.text ?? ""];
  if (index === warp.steps.length - 1 && warp.stepsAfter > 0) {
    return `The recording of this warp stops here, with ${warp.stepsAfter} steps to go. \`--warp\` and \`--steps\` keep more.`;
  } else if (diverges(step)) {
    const taken = lanesOf(step.taken ?? "0");
    const ways = [taken, active.filter((lane) => !taken.includes(lane))].map(lanesInWords);
    // Lanes that go straight to the meeting point wait for the others.
    const next = lanesInWords(lanesOf(warp.steps[index + 1]?.active ?? step.active));
    const [first, second] = next === ways[1] ? ways.reverse() : ways;
    return `The warp diverges here, and runs one way at a time: first ${first}, then ${second}.${isOptimisedAway(walk, step) ? " Optimised code has no branch here." : ""}`;
  } else if (text.startsWith("bar.sync")) {
    return "A barrier: this warp waits until every other warp of the block has arrived.";
  }
  const access = step.accesses?.[0];
  const deed = access ? `${DEEDS[access.kind]} \`${access.name}\`:` : "run";
  const who =
    active.length === walk.warpSize
      ? `All ${active.length} lanes are`
      : `${active.length} of ${walk.warpSize} lanes ${active.length === 1 ? "is" : "are"}`;
  const rejoined = step.waiting === undefined && warp.steps[index - 1]?.waiting !== undefined;
  return `${rejoined ? "No lane is waiting any more. " : ""}${who} about to ${deed} \`${text}\``;
}

/** Short arms become predicated instructions, so the profile counts no divergence for them. */
function isOptimisedAway(walk: Walk, step: Step): boolean {
  const line = walk.figures?.lines.find((line) => isSamePlace(line, rowOf(walk, step)));
  return line !== undefined && !walk.figures?.sampled && metric(line.metrics, DIVERGENT) === 0;
}

export function Paths({ moment: { walk, step } }: { moment: Moment }): JSX.Element {
  const strip = (mask: Mask, kind: string, text: string): JSX.Element => (
    <div class="path">
      <div class="strip">
        {range(walk.warpSize).map((lane) => (
          <i class={lanesOf(mask).includes(lane) ? kind : "blank"} />
        ))}
      </div>
      {sentence(`${lanesInWords(lanesOf(mask))}: ${text}`)}
    </div>
  );
  return (
    <Card
      title="Paths"
      note="A warp runs one instruction at a time, for all its active lanes. At a memory access, this pane shows the bytes."
    >
      <div class="scroll">
        {strip(step.active, "active", `running line ${rowOf(walk, step)?.line}`)}
        {step.waiting?.map(({ lanes, row, why }) =>
          strip(lanes, "waiting", REASONS[why](walk.listing.rows[row]?.line ?? 0)),
        )}
      </div>
    </Card>
  );
}
