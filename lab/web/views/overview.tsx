// The first screen: what is wrong or slow, and a way straight to the step where it happens.
import type { JSX } from "preact";
import { launchName, number, plural, sentence, time, volume } from "../format";
import { FIGURES, TIME, metric } from "../metrics";
import { Card, Missing, Prose } from "../parts/basics";
import { Source } from "../parts/source";
import type { Advice, Figures, Finding, Place, Run } from "../report";
import type { Go, View, ViewProps } from "../state";
import { bestStepAt } from "../steps";

/** Where advice that is about no line can be seen. */
const VIEW_OF: Record<string, View> = {
  occupancy: "Limits",
  spills: "Limits",
  "too-many-registers": "Limits",
};

export function Overview(props: ViewProps): JSX.Element {
  const { report, walk, go } = props;
  const watch = (place: Place): void => go({ view: "Warp", ...bestStepAt(walk, place) });
  const first = walk.figures?.advice.find((advice) => advice.line !== null);
  return (
    <main class="overview">
      <div class="stack">
        {(report.isChecked || report.findings.length > 0) && (
          <Card title={report.isChecked ? "What the sanitizer found" : "What minicuda reported"}>
            {report.findings.map((finding) => (
              <FindingItem finding={finding} go={go} />
            ))}
            {report.findings.length === 0 && <p>Nothing: no race, overrun or uninitialised read.</p>}
          </Card>
        )}
        <Card
          title={
            <>
              {report.findings.length === 0 && "Start here: "}
              <code>{launchName(walk)}</code> on the {report.device.name}
            </>
          }
        >
          {walk.figures ? (
            <Verdict figures={walk.figures} watch={watch} go={go} />
          ) : (
            <Missing what="profile" />
          )}
        </Card>
        <Card
          class="grow"
          title="Where the time goes"
          tools={<span class="hint">Click a line to watch a warp run it</span>}
        >
          <Source report={report} walk={walk} current={first && placeOf(first)} choose={watch} />
        </Card>
      </div>
      <div class="stack">
        {walk.figures && <Numbers figures={walk.figures} />}
        {report.walks.length > 1 && <Launches {...props} />}
        <Recorded {...props} />
        {report.output && (
          <Card title="The program's output">
            <pre class="output">{report.output}</pre>
          </Card>
        )}
      </div>
    </main>
  );
}

export function Failure({ run }: { run: Run }): JSX.Element {
  return (
    <main>
      <Card title={`Nothing was recorded of ${run.title}`}>
        <pre class="output">{run.output}</pre>
      </Card>
    </main>
  );
}

function placeOf({ file, line }: Advice): Place | undefined {
  return file !== null && line !== null ? { file, line } : undefined;
}

function Verdict({
  figures,
  watch,
  go,
}: {
  figures: Figures;
  watch: (place: Place) => void;
  go: Go;
}): JSX.Element {
  return (
    <>
      <p class="verdict">
        <span class="hint">Bottleneck</span> {figures.verdict}
      </p>
      {figures.advice.slice(0, 3).map((advice, rank) => {
        const place = placeOf(advice);
        const show = (): void =>
          advice.code === "latency"
            ? go({ view: "SM" })
            : place
              ? watch(place)
              : go({ view: VIEW_OF[advice.code] ?? "Launch" });
        return (
          <div class="item">
            <div>
              <p>
                <strong>{place ? `Line ${place.line}` : "The launch"}.</strong>{" "}
                <Prose text={sentence(advice.message)} />
              </p>
              <p class="note">
                <Prose text={sentence(advice.help)} />
              </p>
            </div>
            <button class={rank === 0 ? "primary" : ""} onClick={show}>
              Show me
            </button>
          </div>
        );
      })}
      {figures.advice.length === 0 && (
        <div class="item">
          <p>No line wastes much time. You can still watch what each thread does.</p>
          <button class="primary" onClick={() => go({ view: "Warp" })}>
            Step through a warp
          </button>
        </div>
      )}
    </>
  );
}

function FindingItem({
  finding: { severity, code, message, help, text, at },
  go,
}: {
  finding: Finding;
  go: Go;
}): JSX.Element {
  return (
    <div class={`item finding ${severity}`}>
      <div>
        <p>
          <b>
            {severity}: {code}
          </b>{" "}
          <Prose text={sentence(message)} />
        </p>
        {help && (
          <p class="note">
            <Prose text={sentence(help)} />
          </p>
        )}
        <details>
          <summary>The whole message</summary>
          <pre>{text}</pre>
        </details>
      </div>
      {at && (
        <button
          class="primary"
          onClick={() => go({ view: "Warp", walk: at.walk, warp: at.warp, step: at.step })}
        >
          Go to the step
        </button>
      )}
    </div>
  );
}

function Numbers({ figures: { metrics, sampled } }: { figures: Figures }): JSX.Element {
  return (
    <Card
      title="This launch"
      tools={<span class="hint">~ modelled; the rest {sampled ? "sampled" : "counted"}</span>}
    >
      <table class="figures">
        {FIGURES.map(({ key, label, show, isModelled, ideal }) => (
          <tr>
            <th>{label}</th>
            <td data-metric={key}>
              {isModelled && "~"}
              {show(metric(metrics, key))}
            </td>
            <td class="hint">{ideal && `ideal ${show(metric(metrics, ideal))}`}</td>
          </tr>
        ))}
      </table>
    </Card>
  );
}

function Launches({ report, state, go }: ViewProps): JSX.Element {
  const times = report.walks.map(({ figures }) => (figures ? metric(figures.metrics, TIME) : 0));
  return (
    <Card title="Launches">
      {report.walks.map((walk, index) => (
        <button
          class="launch"
          aria-pressed={index === state.walk}
          style={{ "--share": `${(100 * (times[index] ?? 0)) / Math.max(...times, 1)}%` }}
          onClick={() => go({ walk: index })}
        >
          <code>{launchName(walk)}</code>
          {walk.figures && <span>~{time(times[index] ?? 0)}</span>}
        </button>
      ))}
    </Card>
  );
}

function Recorded({ report, walk }: ViewProps): JSX.Element {
  const launches = report.launched.reduce((sum, [, count]) => sum + count, 0);
  const blocks = new Set(walk.warps.map(({ block }) => JSON.stringify(block))).size;
  const left = walk.warps.reduce((sum, warp) => sum + warp.stepsBefore + warp.stepsAfter, 0);
  return (
    <Card title="What was recorded">
      <p class="note" data-figure="recorded">
        {report.walks.length} of {plural(launches, "launch", "launches")}. Of this one,{" "}
        {plural(walk.warps.length, "warp")} in {blocks} of {plural(volume(walk.grid), "block")}
        {left > 0 && `, with ${number(left)} of their steps left out`}.{" "}
        <Prose text="`--kernel`, `--block` and `--steps` choose others." /> The steps are those of unoptimised
        code, which keeps every branch and variable; the costs are those of optimised code.{" "}
        <Prose text={walk.figures?.basis ?? ""} />
      </p>
    </Card>
  );
}
