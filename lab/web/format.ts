// Numbers and names as people read them.
import type { Dim3, Walk } from "./report";

export function number(value: number): string {
  const digits = Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return value.toLocaleString("en", digits);
}

export function percent(value: number): string {
  return `${Math.round(value)}%`;
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${number(count)} ${count === 1 ? noun : nouns}`;
}

function scaled(value: number, units: string[]): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(value, 1)) / 3), units.length - 1);
  return `${number(value / 1000 ** power)} ${units[power]}`;
}

export function time(nanoseconds: number): string {
  return scaled(nanoseconds, ["ns", "µs", "ms", "s"]);
}

export function bytes(count: number): string {
  return scaled(count, ["B", "kB", "MB", "GB", "TB"]);
}

export function volume({ x, y, z }: Dim3): number {
  return x * y * z;
}

/** A size or a position, with only the axes that `within` uses. */
export function coordinates({ x, y, z }: Dim3, within: Dim3): string {
  if (within.z > 1) return `(${x}, ${y}, ${z})`;
  return within.y > 1 ? `(${x}, ${y})` : `${x}`;
}

export function launchName({ signature, kernel, grid, block, ordinal }: Walk): string {
  const instance = signature.split("(")[0] ?? kernel;
  const shape = `<<<${coordinates(grid, grid)}, ${coordinates(block, block)}>>>`;
  return `${instance.length > 40 ? kernel : instance}${shape}${ordinal > 0 ? ` #${ordinal + 1}` : ""}`;
}

export function sentence(text: string): string {
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}
