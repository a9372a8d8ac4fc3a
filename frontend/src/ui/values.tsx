import type { ComponentProps } from "react";
import {
  formatBriefly,
  formatCount,
  formatDateTime,
  formatDuration,
  formatRelative,
  formatUtc,
} from "@/lib/format";
import { createStore } from "@/lib/store";
import { colorOf, TEXT, type Tone } from "./tone";

const seconds = createStore(0);
setInterval(() => document.hidden || seconds.set(seconds.get() + 1), 1000);

/** The time, with a render every second. */
export function useNow() {
  seconds.useValue();
  return Date.now();
}

export const Blank = () => <span className="text-muted">–</span>;

type TimeProps = { at?: string | null; relative?: boolean; brief?: boolean };

/** Local, with UTC on hover. `relative` shows `5m ago` or `in 2h`, and keeps up. */
export function Time({ at, relative, brief }: TimeProps) {
  if (!at) return <Blank />;
  const title = relative ? `${formatDateTime(at)}\n${formatUtc(at)}` : formatUtc(at);
  return (
    <time dateTime={at} title={title} className="whitespace-nowrap tabular-nums">
      {relative ? <Relative at={at} /> : (brief ? formatBriefly : formatDateTime)(at)}
    </time>
  );
}

const Relative = ({ at }: { at: string }) => formatRelative(Date.parse(at), useNow());

export function Duration({ ms }: { ms?: number | null }) {
  if (ms == null) return <Blank />;
  return (
    <span title={`${formatCount(ms)} ms`} className="whitespace-nowrap tabular-nums">
      {formatDuration(ms)}
    </span>
  );
}

/** A duration that is still going. */
export const Elapsed = ({ since }: { since: string }) => (
  <Duration ms={Math.max(0, useNow() - Date.parse(since))} />
);

/** Zero is quiet, whatever the tone. */
export function Count({ value, tone }: { value: number; tone?: Tone }) {
  return <span className={value ? tone && TEXT[tone] : TEXT.muted}>{formatCount(value)}</span>;
}

export function Meter({ label, value, max }: { label: string; value: number; max: number }) {
  const share = Math.min(1, max ? value / max : 0);
  return (
    <span
      role="img"
      aria-label={`${label}: ${value} of ${max}`}
      className="block h-1.5 min-w-12 overflow-hidden rounded-full bg-line"
    >
      <span
        className={`block h-full ${share < 1 ? "bg-info" : "bg-warn"}`}
        style={{ width: `${share * 100}%` }}
      />
    </span>
  );
}

type ShareProps = ComponentProps<"span"> & {
  parts: { name: string; count: number; tone: Tone }[];
  total: number;
};

/** Parts of a whole, side by side. Give it a role and a label. */
export function ShareBar({ parts, total, ...rest }: ShareProps) {
  return (
    <span {...rest} className="flex h-1.5 min-w-10 flex-1 overflow-hidden rounded-full bg-line">
      {parts
        .filter(({ count }) => count)
        .map(({ name, count, tone }) => (
          <span
            key={name}
            className="min-w-0.5 motion-safe:transition-[width]"
            style={{ width: `${(count / total) * 100}%`, background: colorOf(tone) }}
          />
        ))}
    </span>
  );
}
