// What bounds a launch: how many warps fit in an SM, and how fast memory and arithmetic can go.
import { scaleLinear, scaleLog } from "d3-scale";
import type { JSX } from "preact";
import { number, percent } from "../format";
import { metric } from "../metrics";
import { Card, Missing } from "../parts/basics";
import { Plot, rangesOf } from "../parts/plot";
import type { Figures } from "../report";
import type { ViewProps } from "../state";

const [FLOPS, INTENSITY] = ["minicuda__flops.sum.per_second", "minicuda__flops_per_dram_byte.ratio"];

export function Limits({ report, walk: { figures } }: ViewProps): JSX.Element {
  if (!figures)
    return (
      <main>
        <Card title="Limits">
          <Missing what="profile" />
        </Card>
      </main>
    );
  const possible = metric(figures.metrics, "sm__maximum_warps_per_active_cycle_pct");
  const limiter = figures.occupancy_limiter
    .replace("shared", "shared memory")
    .replace("blocks", "block slots")
    .replaceAll("+", " and ");
  return (
    <main class="limits">
      <Card
        title={
          <>
            Occupancy: <span data-metric="sm__maximum_warps_per_active_cycle_pct">{percent(possible)}</span>{" "}
            possible{possible < 100 && `, limited by ${limiter}`}
          </>
        }
        note="The share of an SM's warp slots that can be filled. More warps give the schedulers more to do while others wait. Each curve changes one thing; the dot is this launch."
      >
        <div class="thirds">
          <Curve curve={figures.curves.block} label="Threads per block" unit={1} />
          <Curve curve={figures.curves.registers} label="Registers per thread" unit={1} />
          <Curve curve={figures.curves.shared} label="Shared memory per block, KiB" unit={1024} />
        </div>
      </Card>
      <Roofline figures={figures} bandwidth={report.device.peakBandwidth} />
    </main>
  );
}

function Curve({
  curve: { now, points },
  label,
  unit,
}: {
  curve: Figures["curves"]["block"];
  label: string;
  unit: number;
}): JSX.Element {
  const ranges = rangesOf(400, 240);
  const [x, y] = [
    scaleLinear([0, (points.at(-1)?.[0] ?? 1) / unit], ranges.x),
    scaleLinear([0, 100], ranges.y),
  ];
  return (
    <Plot
      x={{ scale: x, ticks: x.ticks(5), label }}
      y={{ scale: y, ticks: [0, 25, 50, 75, 100], label: "Occupancy, %" }}
    >
      <polyline
        class="curve"
        points={points.map(([value, share]) => `${x(value / unit)},${y(share)}`).join(" ")}
      />
      <circle
        class="dot"
        cx={x(now / unit)}
        cy={y(points.find(([value]) => value === now)?.[1] ?? 0)}
        r={6}
      />
    </Plot>
  );
}

function Roofline({
  figures: { metrics, peakFlops },
  bandwidth,
}: {
  figures: Figures;
  bandwidth: number;
}): JSX.Element {
  const [rate, intensity, ridge] = [
    metric(metrics, FLOPS) / 1e9,
    metric(metrics, INTENSITY),
    peakFlops / bandwidth,
  ];
  const moved = `It moves ~${number(metric(metrics, "dram__bytes.sum.per_second") / 1e9)} of a possible ${number(bandwidth)} GB/s.`;
  const isPlaced = rate > 0 && intensity > 0;
  const place = isPlaced
    ? `This launch does ~${number(intensity)} operations for each byte from DRAM, so its roof is ${intensity < ridge ? "memory" : "arithmetic"}. It reaches ~${number(rate)} GFLOP/s, ${percent((100 * rate) / Math.min(peakFlops, intensity * bandwidth))} of that roof.`
    : `This launch has no ${rate > 0 ? "DRAM traffic" : "floating-point arithmetic"}, so it has no dot.`;
  const ranges = rangesOf(1200, 240);
  const x = scaleLog([Math.min(0.01, intensity || 1), Math.max(1000, intensity)], ranges.x).nice();
  const [left = 1, right = 1] = x.domain();
  const y = scaleLog([Math.min(left * bandwidth, rate || Infinity), peakFlops * 1.5], ranges.y).nice();
  const decades = (ticks: number[]): number[] =>
    ticks.filter((tick) => Math.abs(Math.log10(tick) - Math.round(Math.log10(tick))) < 1e-9);
  return (
    <Card title="Roofline" note={`No kernel can be above the line. ${place} ${moved}`}>
      <Plot
        x={{
          scale: x,
          ticks: decades(x.ticks()),
          label: "Floating-point operations per byte of DRAM traffic",
        }}
        y={{ scale: y, ticks: decades(y.ticks()), label: "GFLOP/s" }}
      >
        <polyline
          class="curve"
          points={`${x(left)},${y(left * bandwidth)} ${x(ridge)},${y(peakFlops)} ${x(right)},${y(peakFlops)}`}
        />
        <text class="axis end" x={x(ridge / 12)} y={y(peakFlops / 12) - 12}>
          memory: {number(bandwidth)} GB/s
        </text>
        <text class="axis end" x={x(right)} y={y(peakFlops) + 20}>
          arithmetic: {number(peakFlops)} GFLOP/s
        </text>
        {isPlaced && <circle class="dot" cx={x(intensity)} cy={y(rate)} r={7} />}
      </Plot>
    </Card>
  );
}
