// A listing of the IR. Each row knows its source line.
import type { JSX } from "preact";
import type { Listing, Place } from "../report";
import { isSamePlace } from "../steps";
import { classes, useInSight } from "./basics";

interface Props {
  listing: Listing;
  current?: number;
  linked?: Place;
  /** The line to bring into sight, if not the current row. */
  sought?: Place;
  waiting: number[];
  point: (place: Place | undefined) => void;
  choose: (row: number) => void;
}

export function Ir({ listing, current, linked, sought, waiting, point, choose }: Props): JSX.Element {
  const pane = useInSight(sought ? ".linked" : ".current", [listing, current, sought?.line]);
  return (
    <div class="code ir" ref={pane} onMouseLeave={() => point(undefined)}>
      {listing.rows.map((row, index) => {
        const [block, before] = [
          listing.blocks[row.block],
          listing.blocks[listing.rows[index - 1]?.block ?? -1],
        ];
        const marks = {
          current: index === current,
          linked: isSamePlace(linked, row),
          pending: waiting.includes(index),
        };
        return (
          <>
            {block !== before && (
              <div class="label">
                {block?.label}:{block?.function !== before?.function && ` (${block?.function} starts here)`}
              </div>
            )}
            <div
              class={classes("row", marks)}
              data-line={row.line}
              onMouseEnter={() => point(row)}
              onClick={() => choose(index)}
            >
              <span class="number">{row.line}</span>
              <span class="text">{row.text}</span>
            </div>
          </>
        );
      })}
    </div>
  );
}
