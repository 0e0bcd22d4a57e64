// The frame of a small chart: its axes, ticks and labels.
import type { ScaleContinuousNumeric } from "d3-scale";
import type { ComponentChildren, JSX } from "preact";
import { number } from "../format";

export type Scale = ScaleContinuousNumeric<number, number>;

export interface Axis {
  scale: Scale;
  ticks: number[];
  label: string;
}

const [LEFT, TOP, RIGHT, BOTTOM] = [64, 12, 18, 42];

/** The ranges that a plot's two scales must have. */
export function rangesOf(width: number, height: number): { x: [number, number]; y: [number, number] } {
  return { x: [LEFT, width - RIGHT], y: [height - BOTTOM, TOP] };
}

export function Plot({ x, y, children }: { x: Axis; y: Axis; children: ComponentChildren }): JSX.Element {
  const [right = 0, bottom = 0] = [x.scale.range()[1], y.scale.range()[0]];
  return (
    <svg
      class="plot"
      viewBox={`0 0 ${right + RIGHT} ${bottom + BOTTOM}`}
      role="img"
      aria-label={`${y.label} against ${x.label}`}
    >
      {y.ticks.map((tick) => (
        <>
          <line class="grid" x1={LEFT} x2={right} y1={y.scale(tick)} y2={y.scale(tick)} />
          <text class="axis end" x={LEFT - 6} y={y.scale(tick) + 4}>
            {number(tick)}
          </text>
        </>
      ))}
      {x.ticks.map((tick) => (
        <text class="axis" x={x.scale(tick)} y={bottom + 17}>
          {number(tick)}
        </text>
      ))}
      <text class="axis name" x={(LEFT + right) / 2} y={bottom + 36}>
        {x.label}
      </text>
      <text class="axis name" transform={`translate(12 ${(TOP + bottom) / 2}) rotate(-90)`}>
        {y.label}
      </text>
      {children}
    </svg>
  );
}
