// The frame of the page: the views, the choice of launch, the theme and the keys.
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { launchName } from "./format";
import type { Report } from "./report";
import { VIEWS, useKeys, useLabState, type View, type ViewProps } from "./state";
import { Compare } from "./views/compare";
import { Explorer } from "./views/explorer";
import { Launch } from "./views/launch";
import { Limits } from "./views/limits";
import { Failure, Overview } from "./views/overview";
import { Multiprocessor } from "./views/sm";
import { WarpView } from "./warp/view";

const PAGES: Record<View, [hint: string, page: (props: ViewProps) => JSX.Element]> = {
  Overview: ["What to look at first", Overview],
  Launch: ["Blocks, warps, waves and streams", Launch],
  Warp: ["Step through one warp", WarpView],
  SM: ["How one multiprocessor hides waiting", Multiprocessor],
  Limits: ["Occupancy and the roofline", Limits],
  Compare: ["Two launches side by side", Compare],
  Explorer: ["Predict what an access pattern costs", Explorer],
};

const KEYS = [
  ["1 to 7", "Change the view"],
  ["[ and ]", "The launch before, and after"],
  ["← and →", "One instruction back, and on"],
  ["↑ and ↓", "One line back, and on"],
  ["Space", "Play or pause"],
  ["Home and End", "The first step, and the last"],
  ["M and D", "The next memory access, and divergence; with Shift, the one before"],
  ["W", "The next warp; with Shift, the one before"],
  ["T", "Light or dark"],
];

export function App({ report }: { report: Report }): JSX.Element {
  const [state, go] = useLabState(report);
  const help = useRef<HTMLDialogElement>(null);
  useKeys(({ key }) => {
    const view = VIEWS[Number(key) - 1];
    const actions: Record<string, () => void> = {
      "[": () => go({ walk: Math.max(0, state.walk - 1) }),
      "]": () => go({ walk: Math.min(report.walks.length - 1, state.walk + 1) }),
      "?": () => help.current?.showModal(),
      t: toggleTheme,
    };
    if (view) go({ view });
    actions[key]?.();
    return view !== undefined || key in actions;
  });
  const walk = report.walks[state.walk];
  if (!walk) return <Failure run={report} />;
  const Page = PAGES[state.view][1];
  return (
    <>
      <header>
        <h1>minicuda lab</h1>
        <nav>
          {VIEWS.map((view, index) => (
            <button
              aria-current={view === state.view}
              title={`${PAGES[view][0]} (${index + 1})`}
              onClick={() => go({ view })}
            >
              {view}
            </button>
          ))}
        </nav>
        <select
          aria-label="Launch"
          value={state.walk}
          onChange={(event) => go({ walk: Number(event.currentTarget.value) })}
        >
          {report.walks.map((walk, index) => (
            <option value={index}>{launchName(walk)}</option>
          ))}
        </select>
        <button onClick={toggleTheme} title="Light or dark (T)">
          Theme
        </button>
        <button onClick={() => help.current?.showModal()} title="Keys (?)">
          Keys
        </button>
      </header>
      <Page report={report} walk={walk} state={state} go={go} />
      <dialog ref={help} onClick={() => help.current?.close()}>
        <h2>Keys</h2>
        <table>
          {KEYS.map(([keys, effect]) => (
            <tr>
              <th>{keys}</th>
              <td>{effect}</td>
            </tr>
          ))}
        </table>
      </dialog>
    </>
  );
}

function toggleTheme(): void {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}
