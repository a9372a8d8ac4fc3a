import clsx from "clsx";
import { lazy, Suspense, useState } from "react";
import { Dot } from "./badge";
import type { Tone } from "./tone";

// Recharts is as large as the rest of the dashboard, so no page waits for it.
const Plot = lazy(() => import("./plot"));

const PALETTE: Tone[] = ["accent", "ok", "warn", "info", "violet", "danger", "muted"];

export type Series = { key: string; label: string; tone?: Tone };

export type ChartProps = {
  label: string;
  /** Bars and areas are stacked. */
  kind: "bar" | "area" | "line";
  /** In order of `at`, with a number under each series' key. A line bridges the rows that lack it. */
  data: readonly { at: string | number }[];
  series: Series[];
  /** By default the time of day. */
  formatAt?: (at: string | number) => string;
  formatValue?: (value: number) => string;
  height?: number;
};

/** Values over time. Its legend turns each series on and off. */
export function Chart({ series, height = 180, ...rest }: ChartProps) {
  const [hidden, setHidden] = useState<string[]>([]);
  const toned = series.map((one, index) => ({
    ...one,
    tone: one.tone ?? (PALETTE[index % PALETTE.length] as Tone),
  }));
  return (
    <figure aria-label={rest.label} className="min-w-0">
      <div style={{ height }}>
        <Suspense fallback={<div data-loading />}>
          <Plot
            {...rest}
            height={height}
            series={toned.filter(({ key }) => !hidden.includes(key))}
          />
        </Suspense>
      </div>
      <div className="mt-1 flex flex-wrap justify-center gap-x-1">
        {toned.map(({ key, label, tone }) => {
          const isShown = !hidden.includes(key);
          return (
            <button
              key={key}
              type="button"
              aria-pressed={isShown}
              onClick={() =>
                setHidden(isShown ? [...hidden, key] : hidden.filter((other) => other !== key))
              }
              className={clsx(
                "flex h-6 items-center gap-1.5 rounded px-2 text-muted text-xs hover:bg-raised",
                !isShown && "line-through",
              )}
            >
              <Dot tone={isShown ? tone : "muted"} />
              {label}
            </button>
          );
        })}
      </div>
    </figure>
  );
}
