// Choose a pattern, predict its cost, and then see. The answers were all worked out by minicuda beforehand.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { range } from "../lanes";
import { AccessPicture } from "../parts/access";
import { Card, Choice } from "../parts/basics";
import type { Access, ExplorerTable } from "../report";
import type { ViewProps } from "../state";
import { passCount } from "../steps";

/** In the order in which the answers are indexed. */
const KNOBS = [
  ["sizes", "Element size, bytes"],
  ["lanes", "Active lanes"],
  ["strides", "Stride, elements"],
  ["offsets", "Offset, elements"],
] as const;
const TYPES: Record<number, string> = { 1: "char", 2: "short", 4: "float", 8: "double", 16: "float4" };
const MODES = ["Predict first", "Always show"] as const;

type Pattern = Record<(typeof KNOBS)[number][0], number>;

export function Explorer({ report: { explorer: table, device } }: ViewProps): JSX.Element {
  const [pattern, setPattern] = useState<Pattern>({
    sizes: 4,
    lanes: device.warpSize,
    strides: 2,
    offsets: 0,
  });
  const [mode, setMode] = useState<(typeof MODES)[number]>(MODES[0]);
  const guard = pattern.lanes < device.warpSize ? `if (lane < ${pattern.lanes}) ` : "";
  return (
    <main class="explorer">
      <Card
        class="wide"
        title={`One warp's load on the ${device.name}`}
        tools={<Choice options={MODES} value={mode} set={setMode} />}
      >
        <div class="knobs">
          {KNOBS.map(([key, label]) => (
            <label>
              <span>
                {label}: <strong>{pattern[key]}</strong>
              </span>
              <input
                type="range"
                name={key}
                max={table[key].length - 1}
                value={table[key].indexOf(pattern[key])}
                aria-valuetext={`${pattern[key]}`}
                onInput={(event) =>
                  setPattern({ ...pattern, [key]: table[key][event.currentTarget.valueAsNumber] })
                }
              />
            </label>
          ))}
        </div>
        <pre class="example">{`${guard}${TYPES[pattern.sizes]} x = a[${pattern.offsets} + lane * ${pattern.strides}];`}</pre>
      </Card>
      {(["global", "shared"] as const).map((space) => (
        <Question
          key={`${space} ${JSON.stringify(pattern)}`}
          access={answer(table, pattern, space)}
          isAsked={mode === MODES[0]}
        />
      ))}
    </main>
  );
}

function Question({ access, isAsked }: { access: Access; isAsked: boolean }): JSX.Element {
  const [guess, setGuess] = useState<string>();
  const isGlobal = access.space === "global";
  const right = isGlobal ? access.sectors.length : passCount(access);
  const submit = (event: JSX.TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    setGuess(String(new FormData(event.currentTarget).get("guess")));
  };
  return (
    <Card
      class={access.space}
      title={
        <>
          If <code>a</code> is in {access.space} memory
        </>
      }
      note={
        isGlobal
          ? "Memory moves in aligned sectors of 32 bytes, however few of those bytes are wanted."
          : "Neighbouring 4-byte words are in neighbouring banks, and there are 32 banks."
      }
    >
      {isAsked && guess === undefined ? (
        <form class="question" onSubmit={submit}>
          <label>
            How many {isGlobal ? "sectors are fetched" : "passes does it take"}?{" "}
            <input type="number" name="guess" min={0} />
          </label>
          <button class="primary">Show</button>
        </form>
      ) : (
        <>
          {isAsked && guess && (
            <p class={Number(guess) === right ? "change better" : "change worse"}>
              {Number(guess) === right ? "Right." : `You said ${guess}.`}
            </p>
          )}
          <AccessPicture access={access} />
        </>
      )}
    </Card>
  );
}

function answer(table: ExplorerTable, pattern: Pattern, space: "global" | "shared"): Access {
  const index = KNOBS.reduce(
    (index, [key]) => index * table[key].length + table[key].indexOf(pattern[key]),
    0,
  );
  const [sectors = 0, idealSectors = 0, usefulBytes = 0, passes = 0, idealPasses = 0] =
    table.answers[index] ?? [];
  return {
    kind: "load",
    space,
    name: "a",
    start: 0,
    size: pattern.sizes,
    pieces: 1,
    lanes: ((1n << BigInt(pattern.lanes)) - 1n).toString(16),
    offsets: range(pattern.lanes).map((lane) => (pattern.offsets + lane * pattern.strides) * pattern.sizes),
    sectors: (space === "global" && table.sectors[sectors]) || [],
    passes: (space === "shared" && table.passes[passes]) || [],
    idealSectors,
    usefulBytes,
    idealPasses,
  };
}
