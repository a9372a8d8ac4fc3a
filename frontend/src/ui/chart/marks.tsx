import { colorOf, type Tone } from "../tone";

/** A series with its value in each row, where it has one. */
export type Track = { key: string; label: string; tone: Tone; values: (number | undefined)[] };

type MarksProps = {
  tracks: Track[];
  /** Of each row, in pixels. */
  xs: number[];
  y: (value: number) => number;
  width: number;
};

const WIDEST_BAR = 36;

export const sumAt = (tracks: Track[], row: number) =>
  tracks.reduce((sum, { values }) => sum + (values[row] ?? 0), 0);

export function StackedBars({ tracks, xs, y, width }: MarksProps) {
  const bar = Math.min(WIDEST_BAR, (0.72 * width) / xs.length);
  return tracks.map(({ key, tone, values }, place) => {
    const rectangles = xs.map((x, row) => {
      const [value, below] = [values[row], sumAt(tracks.slice(0, place), row)];
      if (!value) return "";
      // One failure among thousands of successes still shows.
      const top = Math.min(y(below + value), y(below) - 1);
      return `M${x - bar / 2},${y(below)}V${top}h${bar}V${y(below)}z`;
    });
    return <path key={key} d={rectangles.join("")} fill={colorOf(tone)} fillOpacity={0.85} />;
  });
}

/** A line bridges the rows that lack it, and a lone value is a dot. */
export function Lines({ tracks, xs, y }: MarksProps) {
  return tracks.map(({ key, tone, values }) => {
    const points = values.flatMap((value, row) => (value == null ? [] : `${xs[row]},${y(value)}`));
    return (
      <polyline
        key={key}
        points={[...points, points.at(-1)].join(" ")}
        fill="none"
        stroke={colorOf(tone)}
        strokeWidth={points.length === 1 ? 6 : 1.5}
        strokeLinecap="round"
        strokeLinejoin="round"
      />
    );
  });
}
