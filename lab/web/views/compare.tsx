// Two launches side by side: before a change, and after.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { launchName, number } from "../format";
import { FIGURES, metric, type Figure } from "../metrics";
import { Card, Missing } from "../parts/basics";
import { Source } from "../parts/source";
import type { Metrics } from "../report";
import type { ViewProps } from "../state";

/** A change smaller than this factor is not worth a word. */
const NOTABLE = 1.05;

export function Compare({ report, walk, state, go }: ViewProps): JSX.Element {
  const [second, setSecond] = useState((state.walk + 1) % report.walks.length);
  const other = report.walks[second];
  if (!other || report.walks.length < 2) {
    return (
      <main>
        <Card title="Compare">
          <p class="empty">
            There is only one launch. Keep the old version of your kernel beside the new one, launch both, and
            they appear here.
          </p>
        </Card>
      </main>
    );
  }
  const picker = (label: string, value: number, set: (index: number) => void): JSX.Element => (
    <select aria-label={label} value={value} onChange={(event) => set(Number(event.currentTarget.value))}>
      {report.walks.map((walk, index) => (
        <option value={index}>{launchName(walk)}</option>
      ))}
    </select>
  );
  const [before, after] = [walk.figures?.metrics, other.figures?.metrics];
  return (
    <main class="compare">
      <Card class="wide" title="Before and after">
        {before && after ? (
          <table class="figures">
            <tr>
              <td />
              <th colSpan={2}>Before</th>
              <th colSpan={2}>After</th>
              <td />
            </tr>
            {FIGURES.map((figure) => (
              <Comparison figure={figure} before={before} after={after} />
            ))}
          </table>
        ) : (
          <Missing what="profile" />
        )}
      </Card>
      <Card
        title="Before"
        tools={picker("Before", state.walk, (walk) => go({ walk }))}
        note={walk.figures?.verdict}
      >
        <Source report={report} walk={walk} />
      </Card>
      <Card title="After" tools={picker("After", second, setSecond)} note={other.figures?.verdict}>
        <Source report={report} walk={other} />
      </Card>
    </main>
  );
}

function Comparison({
  figure,
  before,
  after,
}: {
  figure: Figure;
  before: Metrics;
  after: Metrics;
}): JSX.Element {
  const [old, now] = [metric(before, figure.key), metric(after, figure.key)];
  const [least, most] = [Math.min(old, now), Math.max(old, now)];
  const isBetter = now > old === (figure.isMoreBetter ?? false);
  const change =
    least === 0
      ? now === 0
        ? "none left"
        : "new"
      : `${number(most / least)} times ${now > old ? "more" : "less"}`;
  return (
    <tr>
      <th>{figure.label}</th>
      {[old, now].map((value) => (
        <>
          <td data-metric={figure.key}>
            {figure.isModelled && "~"}
            {figure.show(value)}
          </td>
          <td class="bar" style={{ "--share": `${(100 * value) / (most || 1)}%` }} />
        </>
      ))}
      <td class={isBetter ? "change better" : "change worse"}>{most > NOTABLE * least && change}</td>
    </tr>
  );
}
