// What minicuda recorded. The page works out nothing about the GPU: every figure that it shows is in here.

/** Lanes in hexadecimal: bit n is lane n. */
export type Mask = string;

export interface Dim3 {
  x: number;
  y: number;
  z: number;
}

/** A program that did not get to its end has only these. */
export interface Run {
  title: string;
  output: string;
}

export interface Report extends Run {
  isChecked: boolean;
  device: Device;
  sources: Record<string, string | null>;
  /** Each kernel, and how often it was launched. */
  launched: [string, number][];
  walks: Walk[];
  findings: Finding[];
  timeline: Activity[];
  explorer: ExplorerTable;
}

export interface Device {
  name: string;
  multiprocessors: number;
  schedulers: number;
  warpSize: number;
  peakBandwidth: number;
}

/** One launch, and some of its warps. */
export interface Walk {
  kernel: string;
  signature: string;
  ordinal: number;
  grid: Dim3;
  block: Dim3;
  warpSize: number;
  listing: Listing;
  variables: { name: string; function: string }[];
  warps: Warp[];
  marks: Mark[];
  figures: Figures | null;
}

export interface Listing {
  rows: Row[];
  blocks: { label: string; function: string; successors: number[]; meetsAt: number | null }[];
}

export interface Place {
  file: string;
  line: number;
}

export interface Row extends Place {
  text: string;
  block: number;
}

export interface Warp {
  block: Dim3;
  warp: number;
  lanes: Mask;
  stepsBefore: number;
  stepsAfter: number;
  steps: Step[];
}

export type Wait = "turn" | "reconvergence" | "barrier" | "collective";

/** Some lanes are about to run one instruction. */
export interface Step {
  row: number;
  active: Mask;
  waiting?: { lanes: Mask; row: number; why: Wait }[];
  /** Since the step before. There is a value for each of the lanes, or one for them all. */
  assigned?: { variable: number; lanes: Mask; values: string[] }[];
  accesses?: Access[];
  taken?: Mask;
}

export interface Access {
  kind: "load" | "store" | "atomic";
  space: "global" | "shared" | "const";
  name: string;
  start: number;
  size: number;
  pieces: number;
  lanes: Mask;
  /** For each active lane, in bytes. */
  offsets: number[];
  sectors: number[];
  idealSectors: number;
  usefulBytes: number;
  /** For each active lane, the pass that serves it. */
  passes: number[];
  idealPasses: number;
}

export interface Mark {
  code: string;
  message: string;
  warp: number;
  step: number;
  lanes: Mask;
}

export interface Finding {
  severity: "error" | "warning" | "note";
  code: string;
  message: string;
  help: string | null;
  text: string;
  at: { walk: number; warp: number; step: number } | null;
}

/** Under the names that `profile --json` gives them. */
export type Metrics = Record<string, number>;

export interface Figures {
  sampled: boolean;
  verdict: string;
  basis: string;
  occupancy_limiter: string;
  advice: Advice[];
  metrics: Metrics;
  lines: (Place & { metrics: Metrics })[];
  peakFlops: number;
  curves: Record<"block" | "registers" | "shared", { now: number; points: [number, number][] }>;
  drawing: Drawing | null;
}

export interface Advice {
  code: string;
  file: string | null;
  line: number | null;
  message: string;
  help: string;
}

export interface Drawing {
  listing: Listing;
  interleaved: Schedule;
  blocking: Schedule;
  slowdown: number;
  /** A wave's number, and each SM's blocks. */
  waves: [number, number[][]][];
}

export interface Schedule {
  horizon: number;
  slots: Span[][];
}

export type Span = [from: number, until: number, stall: string, line: number];

export interface Activity {
  kind: "kernel" | "copy" | "memset" | "library";
  kernel?: string;
  direction?: string;
  bytes?: number;
  stream: number;
  start_ns: number;
  end_ns: number;
}

export interface ExplorerTable {
  sizes: number[];
  lanes: number[];
  strides: number[];
  offsets: number[];
  sectors: number[][];
  passes: number[][];
  /** By size, then lanes, then stride, then offset. The two lists are indices into those above. */
  answers: [
    sectors: number,
    idealSectors: number,
    usefulBytes: number,
    passes: number,
    idealPasses: number,
  ][];
}
