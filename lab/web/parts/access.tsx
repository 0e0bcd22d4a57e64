// One request, drawn: lanes on the bytes, sectors and lines of global memory, or on the banks, pass by pass.
import type { JSX } from "preact";
import { number, percent, plural } from "../format";
import { lanesInWords, lanesOf, range } from "../lanes";
import type { Access } from "../report";
import { isWasteful, passCount } from "../steps";
import { Legend } from "./basics";

const [SECTOR, LINE, BANKS, WORD] = [32, 128, 32, 4];
/** In the drawing's units: a word's width, the room for labels, and a row's height. */
const [CELL, MARGIN, ROW] = [14, 62, 19];
const WIDTH = MARGIN + BANKS * CELL + 2;

export function AccessPicture({ access }: { access: Access }): JSX.Element {
  return access.space === "global" ? <Sectors access={access} /> : <Banks access={access} />;
}

/** The lanes that share each value of `key`, with the first one's place in the access. */
function grouped(access: Access, key: (nth: number) => string): { nth: number; lanes: number[] }[] {
  const groups = new Map<string, { nth: number; lanes: number[] }>();
  lanesOf(access.lanes).forEach((lane, nth) => {
    const group = groups.get(key(nth)) ?? { nth, lanes: [] };
    groups.set(key(nth), { ...group, lanes: [...group.lanes, lane] });
  });
  return [...groups.values()];
}

function modulo(value: number, divisor: number): number {
  return ((value % divisor) + divisor) % divisor;
}

interface CellProps {
  access: Access;
  offset: number;
  row: number;
  lanes: number[];
  isLate?: boolean;
}

function Cell({ access, offset, row, lanes, isLate }: CellProps): JSX.Element {
  const [x, width] = [MARGIN + (modulo(offset, LINE) / WORD) * CELL, (access.size / WORD) * CELL];
  return (
    <g class={isLate ? "cell late" : "cell"}>
      <title>{`${lanesInWords(lanes)}: byte ${offset - access.start} of ${access.name}`}</title>
      <rect x={x} y={(row + 1) * ROW} width={width} height={ROW - 3} />
      {access.size >= WORD && (
        <text x={x + width / 2} y={(row + 1) * ROW + 11.5}>
          {lanes.length > 1 ? "∗" : lanes[0]}
        </text>
      )}
    </g>
  );
}

function Sectors({ access }: { access: Access }): JSX.Element {
  const { sectors, offsets, usefulBytes } = access;
  const lines = [...new Set(sectors.map((sector) => Math.floor((sector * SECTOR) / LINE)))];
  const [fetched, width] = [sectors.length * SECTOR, (SECTOR / WORD) * CELL];
  return (
    <>
      <p class={isWasteful(access) ? "tally bad" : "tally"}>
        <strong data-figure="sectors">{plural(sectors.length, "sector")}</strong> (ideal {access.idealSectors}
        ) in {plural(lines.length, "cache line")}. {number(usefulBytes)} of {number(fetched)} bytes are
        useful: {percent((100 * usefulBytes) / fetched)}.
      </p>
      <div class="scroll">
        <svg
          class="memory"
          viewBox={`0 0 ${WIDTH} ${(lines.length + 1) * ROW}`}
          role="img"
          aria-label="Lanes on sectors"
        >
          <text class="axis end" x={MARGIN - 6} y={13}>
            byte
          </text>
          {range(4).map((sector) => (
            <text class="axis" x={MARGIN + (sector + 0.5) * width} y={13}>
              32-byte sector
            </text>
          ))}
          {lines.map((line, row) => (
            <>
              <text class="axis end" x={MARGIN - 6} y={(row + 1) * ROW + 12}>
                {line * LINE - access.start}
              </text>
              {range(4).map((sector) => (
                <rect
                  class={sectors.includes(line * 4 + sector) ? "sector fetched" : "sector"}
                  x={MARGIN + sector * width}
                  y={(row + 1) * ROW}
                  width={width}
                  height={ROW - 3}
                />
              ))}
            </>
          ))}
          {grouped(access, (nth) => `${offsets[nth]}`).map(({ nth, lanes }) => {
            const offset = offsets[nth] ?? 0;
            return (
              <Cell
                access={access}
                offset={offset}
                row={lines.indexOf(Math.floor(offset / LINE))}
                lanes={lanes}
              />
            );
          })}
        </svg>
      </div>
      <Legend
        items={[
          ["active", "a lane's bytes (∗ several)"],
          ["fetched", "fetched, not used"],
          ["blank", "not fetched"],
        ]}
      />
    </>
  );
}

function Banks({ access }: { access: Access }): JSX.Element {
  const { passes, offsets, idealPasses } = access;
  const count = passCount(access);
  const cause =
    access.space === "const"
      ? "Constant memory gives one address at a time."
      : "A bank gives one word in a pass.";
  return (
    <>
      <p class={isWasteful(access) ? "tally bad" : "tally"}>
        <strong data-figure="passes">{plural(count, "pass", "passes")}</strong> (ideal {idealPasses}). {cause}{" "}
        {count > idealPasses ? "Lanes that want different ones take turns." : "No lane has to wait."}
      </p>
      <div class="scroll">
        <svg
          class="memory"
          viewBox={`0 0 ${WIDTH} ${(count + 1) * ROW}`}
          role="img"
          aria-label="Lanes on banks"
        >
          <text class="axis end" x={MARGIN - 6} y={13}>
            {access.space === "const" ? "word" : "bank"}
          </text>
          {range(BANKS).map(
            (bank) =>
              bank % 2 === 0 && (
                <text class="axis" x={MARGIN + (bank + 0.5) * CELL} y={13}>
                  {bank}
                </text>
              ),
          )}
          {range(count).map((pass) => (
            <>
              <text class="axis end" x={MARGIN - 6} y={(pass + 1) * ROW + 12}>
                pass {pass + 1}
              </text>
              {range(BANKS).map((bank) => (
                <rect
                  class="sector"
                  x={MARGIN + bank * CELL}
                  y={(pass + 1) * ROW}
                  width={CELL}
                  height={ROW - 3}
                />
              ))}
            </>
          ))}
          {grouped(access, (nth) => `${passes[nth]} ${modulo(offsets[nth] ?? 0, LINE)}`).map(
            ({ nth, lanes }) => (
              <Cell
                access={access}
                offset={offsets[nth] ?? 0}
                row={passes[nth] ?? 0}
                lanes={lanes}
                isLate={(passes[nth] ?? 0) >= idealPasses}
              />
            ),
          )}
        </svg>
      </div>
      <Legend
        items={[
          ["active", "a lane at its bank (∗ several)"],
          ["late", "an extra pass"],
        ]}
      />
    </>
  );
}
