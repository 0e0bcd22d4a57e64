// The control-flow graph of the function that a warp is in, with the places where split lanes meet again.
import { Graph as Layout, layout } from "@dagrejs/dagre";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { lanesOf } from "../lanes";
import type { Listing, Step } from "../report";
import { Legend, classes, useInSight } from "./basics";

const [WIDTH, HEIGHT] = [124, 34];
/** Laying out more than this would freeze the page, and nobody could read it. */
const MOST_BLOCKS = 300;

interface Point {
  x: number;
  y: number;
}

interface Props {
  listing: Listing;
  step: Step;
  choose: (row: number) => void;
}

export function Graph({ listing, step, choose }: Props): JSX.Element {
  const blockOf = (row: number): number => listing.rows[row]?.block ?? 0;
  const name = listing.blocks[blockOf(step.row)]?.function;
  const laid = useMemo(() => layOut(listing, name), [listing, name]);
  const pane = useInSight(".current", [laid, blockOf(step.row)]);
  if (!laid) return <p class="empty">This function has too many blocks to draw.</p>;
  const paths = [{ lanes: step.active, row: step.row }, ...(step.waiting ?? [])];
  return (
    <>
      <div class="scroll graph" ref={pane}>
        <svg width={laid.width} height={laid.height} role="img" aria-label="Control-flow graph">
          <marker
            id="arrow"
            viewBox="0 0 8 8"
            refX="8"
            refY="4"
            markerWidth="6"
            markerHeight="6"
            orient="auto"
          >
            <path d="M0 0L8 4L0 8z" />
          </marker>
          {laid.edges.map(({ points, label }) => (
            <>
              <polyline
                class="edge"
                points={points.map(({ x, y }) => `${x},${y}`).join(" ")}
                marker-end="url(#arrow)"
              />
              {label && (
                <text class="edge-label" x={(points[1]?.x ?? 0) + 4} y={points[1]?.y}>
                  {label}
                </text>
              )}
            </>
          ))}
          {laid.nodes.map(({ id, x, y }) => {
            const here = paths
              .filter(({ row }) => blockOf(row) === id)
              .flatMap(({ lanes }) => lanesOf(lanes)).length;
            const splits = listing.blocks.filter((block) => block.meetsAt === id).map((block) => block.label);
            const marks = {
              current: id === blockOf(step.row),
              pending: here > 0,
              meeting: splits.length > 0,
            };
            const first = listing.rows.findIndex((row) => row.block === id && !row.text.includes("= phi."));
            return (
              <g
                class={classes("node", marks)}
                transform={`translate(${x} ${y})`}
                onClick={() => choose(first)}
              >
                <title>
                  {splits.length > 0 && `Lanes that split at ${splits.join(" or ")} meet again here`}
                </title>
                <rect
                  x={-WIDTH / 2}
                  y={-HEIGHT / 2}
                  width={WIDTH}
                  height={HEIGHT}
                  rx={splits.length > 0 ? HEIGHT / 2 : 3}
                />
                <text y={here > 0 ? -2 : 4}>
                  {listing.blocks[id]?.label} · line {listing.rows[first]?.line}
                </text>
                {here > 0 && (
                  <text y={12}>
                    {here} {marks.current ? "here" : "waiting"}
                  </text>
                )}
              </g>
            );
          })}
        </svg>
      </div>
      <Legend items={[["meeting", "split lanes reconverge here"]]} />
    </>
  );
}

interface Laid {
  width: number;
  height: number;
  nodes: (Point & { id: number })[];
  edges: { points: Point[]; label: string | undefined }[];
}

function layOut(listing: Listing, name: string | undefined): Laid | undefined {
  const blocks = [...listing.blocks.entries()].filter(([, block]) => block.function === name);
  if (blocks.length > MOST_BLOCKS) return undefined;
  const graph = new Layout().setGraph({ ranksep: 22, nodesep: 24, marginx: 10, marginy: 8 });
  for (const [id, { successors }] of blocks) {
    graph.setNode(`${id}`, { width: WIDTH, height: HEIGHT });
    successors.forEach((next, side) =>
      graph.setEdge(`${id}`, `${next}`, { answer: successors.length > 1 ? ["yes", "no"][side] : undefined }),
    );
  }
  layout(graph);
  return {
    width: graph.graph().width ?? 0,
    height: graph.graph().height ?? 0,
    nodes: blocks.map(([id]) => ({ id, ...graph.node(`${id}`) })),
    edges: graph.edges().map((edge) => ({ points: graph.edge(edge).points, label: graph.edge(edge).answer })),
  };
}
