// The warp's lanes side by side, with each variable's value in each.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { lanesOf, range, stateOf } from "../lanes";
import { classes, useInSight } from "../parts/basics";
import type { Mark } from "../report";
import { rowOf, variablesAt, type Held } from "../steps";
import type { Moment } from "./view";

export function LaneTable({ moment, atFault }: { moment: Moment; atFault: Mark[] }): JSX.Element {
  const { walk, warp, step, index } = moment;
  const variables = useMemo(() => [...variablesAt(warp, index)], [warp, index]);
  const pane = useInSight(".fresh", [index]);
  const states = range(walk.warpSize).map((lane) => stateOf(lane, warp, step));
  const faulty = atFault.flatMap(({ lanes }) => lanesOf(lanes));
  const here = walk.listing.blocks[rowOf(walk, step)?.block ?? 0]?.function;
  const inScope = variables.filter(([variable]) => walk.variables[variable]?.function === here);
  // What is the same in every lane, such as an argument, needs no row of its own.
  const isCommon = ({ values }: Held): boolean =>
    lanesOf(warp.lanes).every((lane) => values[lane] === values[0]);
  const isOwnArray = ([variable, { values }]: [number, Held]): boolean =>
    values[0] === `→${walk.variables[variable]?.name}`;
  const common = inScope.filter((entry) => isCommon(entry[1]) && !isOwnArray(entry));
  return (
    <div class="card lanes" ref={pane}>
      <table>
        <thead>
          <tr>
            <th>lane</th>
            {states.map((state, lane) => (
              <th
                class={classes(state, { faulty: faulty.includes(lane) })}
                title={
                  state === "unused"
                    ? "No thread"
                    : `Thread ${warp.warp * walk.warpSize + lane} of the block: ${state}`
                }
              >
                {lane}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {common.length > 0 && (
            <tr>
              <th>every lane</th>
              <td class="common" colSpan={walk.warpSize}>
                {common.map(([variable, { values, fresh }]) => (
                  <span class={fresh.length > 0 ? "fresh" : ""}>
                    {walk.variables[variable]?.name} = {values[0]}
                  </span>
                ))}
              </td>
            </tr>
          )}
          {inScope
            .filter(([, held]) => !isCommon(held))
            .map(([variable, { values, fresh }]) => (
              <tr data-variable={walk.variables[variable]?.name}>
                <th>{walk.variables[variable]?.name}</th>
                {states.map((state, lane) => (
                  <td
                    class={classes(state, { fresh: fresh.includes(lane), faulty: faulty.includes(lane) })}
                    title={values[lane]}
                  >
                    {values[lane]}
                  </td>
                ))}
              </tr>
            ))}
        </tbody>
      </table>
    </div>
  );
}
