// One warp, step by step: where it is in the source and the IR, what its lanes hold, and what it asks of memory.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { AccessPicture } from "../parts/access";
import { Card, Choice } from "../parts/basics";
import { Graph } from "../parts/graph";
import { Ir } from "../parts/ir";
import { Source } from "../parts/source";
import type { Place, Step, Walk, Warp } from "../report";
import type { ViewProps } from "../state";
import { beginsLine, isSamePlace, rowOf } from "../steps";
import { Chart } from "./chart";
import { Controls } from "./controls";
import { LaneTable } from "./lanes";
import { Narration, Paths } from "./paths";

const LISTINGS = ["IR", "Graph", "Optimised IR"] as const;

/** The step that is being shown. */
export interface Moment {
  walk: Walk;
  warp: Warp;
  step: Step;
  index: number;
}

export function WarpView(props: ViewProps): JSX.Element {
  const { report, walk, state, go } = props;
  const [listing, setListing] = useState<(typeof LISTINGS)[number]>("IR");
  const [pointed, setPointed] = useState<{ place?: Place; isInSource?: boolean }>({});
  const warp = walk.warps[state.warp];
  const step = warp?.steps[state.step];
  if (!warp || !step)
    return (
      <main>
        <p class="empty">No warp of this launch was recorded.</p>
      </main>
    );

  const moment = { walk, warp, step, index: state.step };
  const marks = walk.marks.filter((mark) => mark.warp === state.warp);
  const [place, waiting] = [rowOf(walk, step), (step.waiting ?? []).map(({ row }) => row)];
  /** Goes to the next step that passes the test, starting again from the first if need be. */
  const goTo = (test: (step: Step, index: number) => boolean): void => {
    const found = warp.steps.flatMap((step, index) => (test(step, index) ? index : []));
    go({ step: found.find((index) => index > state.step) ?? found[0] ?? state.step });
  };
  const goToLine = (line?: Place): void =>
    goTo((step, index) => isSamePlace(rowOf(walk, step), line) && beginsLine(walk, warp, index));
  const goToRow = (row: number): void => goTo((step) => step.row === row);
  const optimised = walk.figures?.drawing?.listing;
  const links = { linked: pointed.place ?? place, point: (place?: Place) => setPointed({ place }) };
  const sought = pointed.isInSource ? pointed.place : undefined;
  return (
    <main class="warp">
      <Controls {...props} moment={moment} />
      <Narration moment={moment} marks={marks} />
      <div class="panes">
        <Card title="Source" tools={<span class="hint">Click a line to go there</span>}>
          <Source
            report={report}
            walk={walk}
            current={place}
            linked={pointed.place}
            waiting={waiting.flatMap((row) => walk.listing.rows[row] ?? [])}
            point={(place) => setPointed({ place, isInSource: true })}
            choose={goToLine}
          />
        </Card>
        <Card
          title="Compiled"
          tools={
            <Choice options={optimised ? LISTINGS : LISTINGS.slice(0, 2)} value={listing} set={setListing} />
          }
        >
          {listing === "Graph" ? (
            <Graph listing={walk.listing} step={step} choose={goToRow} />
          ) : listing === "Optimised IR" && optimised ? (
            <Ir
              listing={optimised}
              {...links}
              sought={sought ?? place}
              waiting={[]}
              choose={(row) => goToLine(optimised.rows[row])}
            />
          ) : (
            <Ir
              listing={walk.listing}
              current={step.row}
              {...links}
              sought={sought}
              waiting={waiting}
              choose={goToRow}
            />
          )}
        </Card>
        <div class="stack">
          {step.accesses?.map((access) => (
            <Card
              class="access"
              title={
                <>
                  {access.space === "const" ? "constant" : access.space} {access.kind} of{" "}
                  <code>{access.name}</code>
                </>
              }
              note={access.pieces > 1 && `The first of ${access.pieces} requests that copy a struct.`}
            >
              <AccessPicture access={access} />
            </Card>
          )) ?? <Paths moment={moment} />}
        </div>
      </div>
      <LaneTable moment={moment} atFault={marks.filter((mark) => mark.step === state.step)} />
      <Chart moment={moment} marks={marks} seek={(step) => go({ step })} />
    </main>
  );
}
