// The figures that the page shows, and where they are among the profile's metrics.
import { bytes, number, percent, time } from "./format";
import type { Metrics } from "./report";

export interface Figure {
  key: string;
  label: string;
  show: (value: number) => string;
  isModelled?: boolean;
  /** What it would be at best. */
  ideal?: string;
  isMoreBetter?: boolean;
}

export const TIME = "gpu__time_duration.sum";
export const LINE_SHARE = "minicuda__warp_cycles.pct";
export const DIVERGENT = "smsp__branch_targets_threads_divergent";
export const LANES = "derived__avg_thread_executed_true";

const sectors = (op: string): string => `l1tex__t_sectors_pipe_lsu_mem_global_op_${op}.sum`;
const idealSectors = (op: string): string => `minicuda__sectors_ideal_mem_global_op_${op}.sum`;

export const FIGURES: Figure[] = [
  { key: TIME, label: "Time", show: time, isModelled: true },
  { key: LANES, label: "Mean active lanes", show: number, isMoreBetter: true },
  { key: DIVERGENT, label: "Divergent branches", show: number },
  { key: sectors("ld"), label: "Sectors loaded", show: number, ideal: idealSectors("ld") },
  { key: sectors("st"), label: "Sectors stored", show: number, ideal: idealSectors("st") },
  { key: "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum", label: "Bank conflicts", show: number },
  {
    key: "sm__warps_active.avg.pct_of_peak_sustained_active",
    label: "Achieved occupancy",
    show: percent,
    isModelled: true,
    isMoreBetter: true,
  },
  { key: "smsp__inst_executed.sum", label: "Warp instructions", show: number, isModelled: true },
  { key: "dram__bytes_read.sum", label: "Read from DRAM", show: bytes, isModelled: true },
  { key: "launch__registers_per_thread", label: "Registers per thread", show: number, isModelled: true },
];

export function metric(metrics: Metrics, key: string): number {
  return metrics[key] ?? 0;
}

/** Short labels for what a line wastes, such as "32 sectors (4)". */
export function wasteOf(metrics: Metrics, warpSize: number): string[] {
  const of = (key: string): number => metric(metrics, key);
  const labels: string[] = [];
  for (const op of ["ld", "st"]) {
    const requests = of(`l1tex__t_requests_pipe_lsu_mem_global_op_${op}.sum`);
    if (of(sectors(op)) > of(idealSectors(op))) {
      labels.push(
        `${number(of(sectors(op)) / requests)} sectors, ideal ${number(of(idealSectors(op)) / requests)}`,
      );
    }
  }
  const ways = of("memory_l1_wavefronts_shared") / of("memory_l1_wavefronts_shared_ideal");
  if (ways > 1.05) labels.push(`${number(ways)}-way conflict`);
  if (of("smsp__inst_executed.sum") > 0 && of(LANES) < 0.8 * warpSize)
    labels.push(`${number(of(LANES))} lanes active`);
  return labels;
}
