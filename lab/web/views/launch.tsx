// The shape of a launch: its grid of blocks and a block's warps; then where and when the GPU runs them.
import type { JSX } from "preact";
import { coordinates, number, plural, volume } from "../format";
import { lanesOf, range } from "../lanes";
import { Card, Legend, Missing, box } from "../parts/basics";
import { Streams, Waves } from "../parts/placement";
import type { Dim3 } from "../report";
import type { ViewProps } from "../state";

/** Lines between more blocks than this would be a blur. */
const MOST_RULED = 160;
const MOST_NUMBERED = 64;

export function Launch(props: ViewProps): JSX.Element {
  const { report, walk } = props;
  const waves = walk.figures?.drawing?.waves;
  return (
    <main class="quarters">
      <Grid {...props} />
      <Block {...props} />
      {waves ? (
        <Waves waves={waves} />
      ) : (
        <Card title="Blocks on SMs">
          <Missing what="placement" />
        </Card>
      )}
      <Streams timeline={report.timeline} />
    </main>
  );
}

function indexOf({ x, y, z }: Dim3, grid: Dim3): number {
  return (z * grid.y + y) * grid.x + x;
}

function Grid({ walk: { grid, warps }, state, go }: ViewProps): JSX.Element {
  const count = volume(grid);
  // A row of blocks is folded, to fill the space.
  const columns =
    count === grid.x ? Math.min(count, 2 ** Math.ceil(Math.log2(Math.sqrt(count) * 2))) : grid.x;
  const rows = Math.ceil(count / columns);
  const rules =
    Math.max(columns, rows) > MOST_RULED
      ? []
      : [
          ...range(columns + 1).map((x) => `M${x} 0v${rows}`),
          ...range(rows + 1).map((y) => `M0 ${y}h${columns}`),
        ];
  const size = Math.max(1, Math.max(columns, rows) / 40);
  const firstWarps = [...warps.entries()].filter(
    ([at, { block }]) => indexOf(block, grid) !== indexOf(warps[at - 1]?.block ?? grid, grid),
  );
  return (
    <Card
      title={`The grid: ${plural(count, "block")}`}
      note={`gridDim is ${coordinates(grid, grid)}. Click a recorded block to see its warps.`}
      tools={
        <Legend
          items={[
            ["active", "chosen"],
            ["recorded", "recorded"],
            ["waiting", "ran unwatched"],
          ]}
        />
      }
    >
      <svg class="fill blocks" viewBox={`0 0 ${columns} ${rows}`} role="img" aria-label="The grid">
        <path
          class="waiting"
          d={
            box(0, 0, columns, Math.floor(count / columns)) +
            box(0, Math.floor(count / columns), count % columns, 1)
          }
        />
        <path class="rules" d={rules.join("")} />
        {firstWarps.map(([warp, { block }]) => {
          const index = indexOf(block, grid);
          const [x, y] = [
            Math.min(index % columns, columns - size),
            Math.min(Math.floor(index / columns), rows - size),
          ];
          const isChosen = index === indexOf(warps[state.warp]?.block ?? grid, grid);
          return (
            <path
              class={isChosen ? "active link" : "recorded link"}
              d={box(x, y, size, size)}
              onClick={() => go({ warp, step: 0 })}
            >
              <title>Block {coordinates(block, grid)}</title>
            </path>
          );
        })}
        {range(count <= MOST_NUMBERED ? count : 0).map((index) => (
          <text
            x={(index % columns) + 0.5}
            y={Math.floor(index / columns) + 0.5}
            font-size={Math.min(rows / 14, 0.5)}
          >
            {index}
          </text>
        ))}
      </svg>
    </Card>
  );
}

function Block({ walk, state, go }: ViewProps): JSX.Element {
  const { block, grid, warps, warpSize } = walk;
  const [threads, chosen] = [volume(block), warps[state.warp]?.block ?? grid];
  const count = Math.ceil(threads / warpSize);
  const unused = count * warpSize - threads;
  const position = (thread: number): string =>
    coordinates(
      {
        x: thread % block.x,
        y: Math.floor(thread / block.x) % block.y,
        z: Math.floor(thread / block.x / block.y),
      },
      block,
    );
  return (
    <Card
      title={`Block ${coordinates(chosen, grid)}: ${plural(threads, "thread")} in ${plural(count, "warp")}`}
      note={`Threads fill warps in order, x first. ${unused > 0 ? `The last warp has ${plural(unused, "unused lane")}, but takes a whole warp's time. ` : ""}Click a warp to step through it.`}
      tools={
        <Legend
          items={[
            ["active", "thread"],
            ["unused", "unused lane"],
          ]}
        />
      }
    >
      <div class="scroll">
        {range(count).map((warp) => {
          const at = warps.findIndex(
            (it) => it.warp === warp && indexOf(it.block, grid) === indexOf(chosen, grid),
          );
          const lanes =
            at < 0 ? range(Math.min(warpSize, threads - warp * warpSize)) : lanesOf(warps[at]?.lanes ?? "0");
          return (
            <button
              class="warp-row"
              disabled={at < 0}
              onClick={() => go({ view: "Warp", warp: at, step: 0 })}
            >
              <span>Warp {number(warp)}</span>
              <span class="strip">
                {range(warpSize).map((lane) => (
                  <i class={lanes.includes(lane) ? "active" : "unused"} />
                ))}
              </span>
              <span class="hint">
                {position(warp * warpSize)} to {position(warp * warpSize + lanes.length - 1)}
              </span>
            </button>
          );
        })}
      </div>
    </Card>
  );
}
