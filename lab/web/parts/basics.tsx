// Small pieces that every view uses.
import type { ComponentChildren, JSX, RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

interface CardProps {
  title: ComponentChildren;
  /** What to see in it, for somebody who has not before. */
  note?: ComponentChildren;
  tools?: ComponentChildren;
  class?: string;
  children: ComponentChildren;
}

export function Card({ title, note, tools, class: kind = "", children }: CardProps): JSX.Element {
  return (
    <section class={`card ${kind}`}>
      <div class="card-head">
        <h2>{title}</h2>
        {tools}
      </div>
      {note && <p class="note">{note}</p>}
      {children}
    </section>
  );
}

interface ChoiceProps<T> {
  options: readonly T[];
  value: T;
  set: (value: T) => void;
}

export function Choice<T extends string>({ options, value, set }: ChoiceProps<T>): JSX.Element {
  return (
    <span class="choice">
      {options.map((option) => (
        <button aria-pressed={option === value} onClick={() => set(option)}>
          {option}
        </button>
      ))}
    </span>
  );
}

export function Legend({ items }: { items: [kind: string, label: string][] }): JSX.Element {
  return (
    <span class="legend">
      {items.map(([kind, label]) => (
        <span>
          <i class={`swatch ${kind}`} />
          {label}
        </span>
      ))}
    </span>
  );
}

/** minicuda's messages put code in backticks. */
export function Prose({ text }: { text: string }): JSX.Element {
  return <>{text.split("`").map((part, index) => (index % 2 ? <code>{part}</code> : part))}</>;
}

export function Missing({ what }: { what: string }): JSX.Element {
  return <p class="empty">There is no {what}: this launch did not get to its end when it was profiled.</p>;
}

/** Keeps the first element that matches in sight, scrolling only its own pane. */
export function useInSight(selector: string, change: unknown[]): RefObject<HTMLDivElement> {
  const pane = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const [outer, inner] = [
      pane.current?.getBoundingClientRect(),
      pane.current?.querySelector(selector)?.getBoundingClientRect(),
    ];
    if (outer && inner && (inner.top < outer.top || inner.bottom > outer.bottom)) {
      pane.current?.scrollBy(0, inner.top - outer.top - outer.height / 3);
    }
  }, change);
  return pane;
}

/** Part of an SVG path. Thousands of boxes draw far faster as one path than as elements. */
export function box(x: number, y: number, width: number, height: number): string {
  return `M${x} ${y}h${width}v${height}h${-width}z`;
}

/** How far across and down its target the pointer is, from 0 to 1. */
export function fractionsOf(event: MouseEvent & { currentTarget: Element }): [number, number] {
  const { left, top, width, height } = event.currentTarget.getBoundingClientRect();
  return [(event.clientX - left) / width, (event.clientY - top) / height];
}

export function classes(base: string, marks: Record<string, boolean>): string {
  return [base, ...Object.keys(marks).filter((name) => marks[name])].join(" ");
}
