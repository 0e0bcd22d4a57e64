// The source of a launch's functions, with each line's cost in the gutter.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { percent } from "../format";
import { range } from "../lanes";
import { LINE_SHARE, metric, wasteOf } from "../metrics";
import type { Place, Report, Walk } from "../report";
import { isSamePlace } from "../steps";
import { classes, useInSight } from "./basics";

interface Props {
  report: Report;
  walk: Walk;
  current?: Place;
  linked?: Place;
  /** Where other lanes are waiting. */
  waiting?: Place[];
  point?: (place: Place | undefined) => void;
  choose?: (place: Place) => void;
}

/** Lines shown before a function's first instruction, to take in its name. */
const LEAD = 3;
const TOKENS = /(\/\/.*)|\b(__\w+__|__sync\w+|if|else|for|while|do|switch|case|return|break|continue)\b/;

export function Source({ report, walk, current, linked, waiting = [], point, choose }: Props): JSX.Element {
  const lines = useMemo(() => linesOf(report, walk), [walk]);
  const pane = useInSight(".current", [walk, current?.line, current?.file]);
  return (
    <div class="code source" ref={pane} onMouseLeave={() => point?.(undefined)}>
      {lines.map((place, index) => {
        const before = lines[index - 1];
        const metrics = walk.figures?.lines.find((line) => isSamePlace(line, place))?.metrics;
        const share = metrics ? metric(metrics, LINE_SHARE) : 0;
        const marks = {
          current: isSamePlace(current, place),
          linked: isSamePlace(linked, place),
          pending: waiting.some((it) => isSamePlace(it, place)),
        };
        return (
          <>
            {before?.file !== place.file ? (
              <div class="label">{place.file}</div>
            ) : (
              before.line + 1 < place.line && <div class="label">⋯</div>
            )}
            <div
              class={classes("row", marks)}
              data-line={place.line}
              onMouseEnter={() => point?.(place)}
              onClick={() => choose?.(place)}
            >
              <span
                class="cost"
                style={{ "--share": `${share}%` }}
                title="This line's share of the modelled time"
              >
                {share >= 0.5 && percent(share)}
              </span>
              <span class="number">{place.line}</span>
              <span class="text">
                <Highlighted text={place.text} />
              </span>
              <span class="badges">
                {metrics && wasteOf(metrics, walk.warpSize).map((label) => <b>{label}</b>)}
              </span>
            </div>
          </>
        );
      })}
    </div>
  );
}

function Highlighted({ text }: { text: string }): JSX.Element {
  const kinds = [undefined, "comment", "keyword"];
  return <>{text.split(TOKENS).map((part, index) => part && <span class={kinds[index % 3]}>{part}</span>)}</>;
}

/** Each function from its name to its end, in the order of the files. */
function linesOf(report: Report, { listing }: Walk): (Place & { text: string })[] {
  const extents = new Map<string, { file: string; first: number; last: number }>();
  for (const { file, line, block } of listing.rows.filter((row) => row.line > 0)) {
    const key = `${file} ${listing.blocks[block]?.function}`;
    const known = extents.get(key) ?? { file, first: line, last: line };
    extents.set(key, { file, first: Math.min(known.first, line), last: Math.max(known.last, line) });
  }
  return [...new Set([...extents.values()].map(({ file }) => file))].flatMap((file) => {
    const texts = report.sources[file]?.split("\n") ?? [];
    const own = [...extents.values()].filter((extent) => extent.file === file);
    const numbers = own.flatMap(({ first, last }) => {
      const earlier = range(LEAD).find((back) => !/[^\s}]/.test(texts[first - back - 2] ?? "")) ?? LEAD;
      return range(last - first + earlier + 1).map((offset) => first - earlier + offset);
    });
    return [...new Set(numbers)]
      .sort((a, b) => a - b)
      .map((line) => ({ file, line, text: texts[line - 1] ?? "" }));
  });
}
