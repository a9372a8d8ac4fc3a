import { type KeyboardEvent, type PointerEvent, useLayoutEffect, useRef, useState } from "react";
import { formatClock, formatCompact, formatCount } from "@/lib/format";
import { Dot } from "../badge";
import { Lines, StackedBars, sumAt, type Track } from "./marks";
import { levelsUpTo, nearest, spacedOut } from "./scale";

const HEIGHT = 150;
const CHARACTER_WIDTH = 6.5;
const LABEL_GAP = 32;

export type PlotOptions = {
  label: string;
  kind: "bar" | "line";
  /** By default the time of day. */
  formatAt?: (at: number) => string;
  formatValue?: (value: number) => string;
};

function useWidth() {
  const ref = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const element = ref.current as HTMLDivElement;
    const measure = () => setWidth(element.clientWidth);
    const observer = new ResizeObserver(measure);
    measure();
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return { ref, width };
}

/** From 0 to 1: bars share the width evenly, and a line's points lie by their time. */
function sharesOf(times: number[], isBars: boolean) {
  const [first = 0, last = 0] = [times[0], times.at(-1)];
  return times.map((at, row) =>
    isBars || first === last ? (row + 0.5) / times.length : (at - first) / (last - first),
  );
}

/** The pointer or the arrow keys pick a row to read. To a screen reader that makes it a slider. */
export function Plot(props: PlotOptions & { times: number[]; tracks: Track[] }) {
  const { label, times, tracks, formatAt = formatClock, formatValue } = props;
  const isBars = props.kind === "bar";
  const { ref, width } = useWidth();
  const [picked, pick] = useState<number>();

  const heights = isBars
    ? times.map((_, row) => sumAt(tracks, row))
    : tracks.map(({ values }) => Math.max(...values.map((value) => value ?? 0)));
  const levels = levelsUpTo(Math.max(0, ...heights));
  const y = (value: number) => HEIGHT * (1 - value / (levels.at(-1) as number));
  const xs = sharesOf(times, isBars).map((share) => share * width);
  const Marks = isBars ? StackedBars : Lines;

  const last = times.length - 1;
  const row = Math.min(picked ?? last, last);
  const x = xs[row] ?? 0;
  const when = formatAt(times[row] ?? 0);
  const labelWidth = when.length * CHARACTER_WIDTH;
  const readings = tracks.flatMap(({ values: { [row]: value }, ...track }) =>
    value == null ? [] : { ...track, text: (formatValue ?? formatCount)(value) },
  );

  const point = ({ clientX, currentTarget }: PointerEvent) =>
    pick(nearest(xs, clientX - currentTarget.getBoundingClientRect().left));

  function step(event: KeyboardEvent) {
    if (event.key === "Escape") return pick(undefined);
    const to = { ArrowLeft: row - 1, ArrowRight: row + 1, Home: 0, End: last }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    pick(Math.max(0, to));
  }

  return (
    <div className="grid grid-cols-[auto_1fr] gap-x-2 pt-2 pb-5.5 text-[11px] text-muted">
      <div aria-hidden className="flex flex-col-reverse justify-between text-right leading-0">
        {levels.map((level) => (
          <span key={level}>{(formatValue ?? formatCompact)(level)}</span>
        ))}
      </div>
      <div
        ref={ref}
        role="slider"
        tabIndex={0}
        aria-label={label}
        aria-valuemin={0}
        aria-valuemax={last}
        aria-valuenow={row}
        aria-valuetext={[when, ...readings.map((one) => `${one.label} ${one.text}`)].join(", ")}
        className="relative touch-pan-y"
        style={{ height: HEIGHT }}
        onPointerDown={point}
        onPointerMove={point}
        // A finger leaves as it lifts, and what it picked stays until the focus goes.
        onPointerLeave={({ pointerType }) => pointerType === "mouse" && pick(undefined)}
        onFocus={() => pick(row)}
        onBlur={() => pick(undefined)}
        onKeyDown={step}
      >
        <svg aria-hidden="true" className="absolute size-full overflow-visible">
          <path
            d={levels.map((level) => `M0,${Math.round(y(level)) + 0.5}H${width}`).join("")}
            className="stroke-line"
          />
          {picked !== undefined && <path d={`M${x},0V${HEIGHT}`} className="stroke-muted" />}
          <Marks {...{ tracks, xs, y, width }} />
          {spacedOut(xs, labelWidth + LABEL_GAP).map((at) => (
            <text
              key={at}
              x={Math.min(xs[at] as number, width - labelWidth / 2)}
              y={HEIGHT + 16}
              textAnchor="middle"
              fill="currentColor"
            >
              {formatAt(times[at] as number)}
            </text>
          ))}
        </svg>
        {picked !== undefined && <Readout {...{ when, readings, x, width }} />}
      </div>
    </div>
  );
}

type ReadoutProps = {
  when: string;
  readings: (Omit<Track, "values"> & { text: string })[];
  x: number;
  width: number;
};

/** Beside the picked row, on the side that has more room. */
function Readout({ when, readings, x, width }: ReadoutProps) {
  return (
    <div
      className="pointer-events-none absolute top-0 z-10 mx-2.5 grid gap-0.5 rounded-lg border border-edge bg-surface px-2.5 py-1.5 text-ink text-xs shadow-lg"
      style={x < width / 2 ? { left: x } : { right: width - x }}
    >
      <div className="font-medium">{when}</div>
      {readings.map(({ key, label, tone, text }) => (
        <div key={key} className="flex min-w-0 items-center gap-1.5 whitespace-nowrap">
          <Dot tone={tone} />
          <span className="mr-auto truncate pr-2 text-muted">{label}</span>
          <span className="tabular-nums">{text}</span>
        </div>
      ))}
    </div>
  );
}
