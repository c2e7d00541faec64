import { type KeyboardEvent, type ReactNode, useState } from "react";

import { short } from "./format.js";

export interface Column {
  label: string;
  value: number;
  /** Drawn faintly behind the value. */
  against?: number;
  /** Is drawn as a loss is. */
  isBad?: boolean;
  /** Is shown while the column is pointed at, or reached with the arrow keys. */
  reading: string;
}

/** Round values that cover `low` to `high` in about four steps, zero among them. */
function ticks(low: number, high: number): number[] {
  const rough = Math.max(high - low, 4) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(low / step);
  const last = Math.max(Math.ceil(high / step), first + 1);
  return Array.from({ length: last - first + 1 }, (_, at) => (first + at) * step);
}

/** `children` are the keys of its legend. */
export function Chart({
  title,
  columns,
  children,
}: {
  title: string;
  columns: Column[];
  children?: ReactNode;
}) {
  const [pointed, setPointed] = useState<number>();
  const last = columns.length - 1;
  const current = Math.min(pointed ?? last, last);
  const values = columns.flatMap(({ value, against = 0 }) => [value, against]);
  const lines = ticks(Math.min(0, ...values), Math.max(0, ...values));
  const low = Math.min(...lines);
  const share = (size: number) => `${(100 * size) / (Math.max(...lines) - low)}%`;
  const bar = (value: number) => ({
    bottom: share(Math.min(value, 0) - low),
    height: share(Math.abs(value)),
  });

  function step(event: KeyboardEvent) {
    const to = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: last }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    setPointed(Math.max(0, Math.min(to, last)));
  }

  return (
    <figure className="ts-chart">
      <figcaption aria-live="polite">
        <strong>{columns[current]?.label}</strong> {columns[current]?.reading}
      </figcaption>
      <div
        className="ts-plot"
        role="group"
        aria-label={`${title}. The arrow keys read each column.`}
        tabIndex={0}
        onKeyDown={step}
        onPointerLeave={() => setPointed(undefined)}
      >
        {lines.map((line) => (
          <span key={line} className="ts-gridline" style={{ bottom: share(line - low) }} aria-hidden>
            <span>{short(line)}</span>
          </span>
        ))}
        {columns.map(({ value, against, isBad }, at) => (
          <span
            key={at}
            className="ts-column"
            data-current={at === pointed}
            onPointerEnter={() => setPointed(at)}
          >
            {against !== undefined && <span className="ts-against" style={bar(against)} />}
            <span className={value < 0 || isBad ? "ts-loss" : "ts-value"} style={bar(value)} />
          </span>
        ))}
      </div>
      <div className="ts-axis" aria-hidden>
        <span>{columns[0]?.label}</span>
        <span className="ts-legend">{children}</span>
        <span>{last > 0 && columns[last]?.label}</span>
      </div>
    </figure>
  );
}
