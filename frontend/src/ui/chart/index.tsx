import clsx from "clsx";
import { useState } from "react";
import { Dot } from "../badge";
import type { Tone } from "../tone";
import { Plot, type PlotOptions } from "./plot";

const PALETTE: Tone[] = ["accent", "ok", "warn", "info", "violet", "danger", "muted"];

export type Series = { key: string; label: string; tone?: Tone };

type Props = PlotOptions & {
  /** In order of `at`, with a number under each series' key. */
  data: readonly { at: string }[];
  series: Series[];
};

/** Values over time, as stacked bars or as lines. Its legend turns each series on and off. */
export function Chart({ data, series, ...options }: Props) {
  const [hidden, setHidden] = useState<string[]>([]);
  const tracks = series.map((one, index) => ({
    ...one,
    tone: one.tone ?? (PALETTE[index % PALETTE.length] as Tone),
    values: data.map((row) => Reflect.get(row, one.key) as number | undefined),
  }));
  return (
    <figure aria-label={options.label} className="min-w-0">
      <Plot
        {...options}
        times={data.map(({ at }) => Date.parse(at))}
        tracks={tracks.filter(({ key }) => !hidden.includes(key))}
      />
      <div className="mt-1 flex flex-wrap justify-center gap-x-1">
        {tracks.map(({ key, label, tone }) => {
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
