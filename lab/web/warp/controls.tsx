// Choosing a warp and moving through its steps, by button or by key.
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { coordinates, number } from "../format";
import type { Step } from "../report";
import { useKeys, type ViewProps } from "../state";
import { beginsLine, diverges, seek } from "../steps";
import type { Moment } from "./view";

const PLAY_INTERVAL_MS = 220;

export function Controls({ state, go, moment }: ViewProps & { moment: Moment }): JSX.Element {
  const { walk, warp, index } = moment;
  const [isPlaying, setPlaying] = useState(false);
  const last = warp.steps.length - 1;
  useEffect(() => {
    if (!isPlaying) return undefined;
    const timer = setTimeout(
      () => (index < last ? go({ step: index + 1 }) : setPlaying(false)),
      PLAY_INTERVAL_MS,
    );
    return () => clearTimeout(timer);
  }, [isPlaying, index, last]);

  const move = (direction: 1 | -1, test: (step: Step, index: number) => boolean) => (): void =>
    go({ step: seek(warp, index, direction, test) });
  const isLine = (_: Step, at: number): boolean => beginsLine(walk, warp, at);
  const isAccess = (step: Step): boolean => step.accesses !== undefined;
  const actions = {
    Home: () => go({ step: 0 }),
    End: () => go({ step: last }),
    ArrowLeft: move(-1, () => true),
    ArrowRight: move(1, () => true),
    ArrowUp: move(-1, isLine),
    ArrowDown: move(1, isLine),
    m: move(1, isAccess),
    M: move(-1, isAccess),
    d: move(1, diverges),
    D: move(-1, diverges),
    w: () => go({ warp: state.warp + 1 }),
    W: () => go({ warp: state.warp - 1 }),
    " ": () => {
      if (index === last) go({ step: 0 });
      setPlaying(!isPlaying);
    },
  };
  const isAction = (key: string): key is keyof typeof actions => key in actions;
  useKeys(({ key }) => {
    if (isAction(key)) actions[key]();
    return isAction(key);
  });
  const isAhead = (test: (step: Step) => boolean): boolean => warp.steps.slice(index + 1).some(test);
  const total = warp.stepsBefore + warp.steps.length + warp.stepsAfter;
  return (
    <div class="controls">
      <select
        aria-label="Warp"
        value={state.warp}
        onChange={({ currentTarget }) => {
          go({ warp: Number(currentTarget.value) });
          currentTarget.blur();
        }}
      >
        {walk.warps.map((it, value) => (
          <option value={value}>
            Block {coordinates(it.block, walk.grid)}, warp {it.warp}
          </option>
        ))}
      </select>
      <span class="choice">
        <button onClick={actions.ArrowUp} title="Back one line (↑)">
          « Line
        </button>
        <button onClick={actions.ArrowLeft} title="Back one instruction (←)">
          ‹ Step
        </button>
        <button onClick={actions[" "]} class="primary" title="Space">
          {isPlaying ? "Pause" : "Play"}
        </button>
        <button onClick={actions.ArrowRight} title="On one instruction (→)">
          Step ›
        </button>
        <button onClick={actions.ArrowDown} title="On one line (↓)">
          Line »
        </button>
      </span>
      <button onClick={actions.m} disabled={!isAhead(isAccess)} title="M">
        Next access
      </button>
      <button onClick={actions.d} disabled={!isAhead(diverges)} title="D">
        Next divergence
      </button>
      <input
        type="range"
        aria-label="Step"
        max={last}
        value={index}
        onInput={(event) => go({ step: event.currentTarget.valueAsNumber })}
      />
      <span class="position" data-figure="step">
        Step {number(warp.stepsBefore + index + 1)} of {number(total)}
      </span>
    </div>
  );
}
