import clsx from "clsx";
import { memo } from "react";
import { formatUtc } from "@/lib/format";
import type { Line } from "./use-log";

export const ROW_HEIGHT = 20;

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

const LEVELS: Record<string, string> = {
  warning: "text-[#f0b44c]",
  error: "text-[#ff8585]",
  critical: "text-[#ff8585]",
};

/** The line's spans, cut wherever a match begins or ends, since a match may cross colours. */
function pieces({ text, spans }: Line, search?: RegExp) {
  const matches = search ? [...text.matchAll(search)] : [];
  const edges = matches.flatMap(({ 0: found, index }) => [index, index + found.length]);
  const cut = [];
  let [start, passed] = [0, 0];
  for (const { text: own, style } of spans) {
    for (const spanEnd = start + own.length; start < spanEnd; ) {
      while ((edges[passed] ?? Infinity) <= start) passed++;
      const end = Math.min(spanEnd, edges[passed] ?? Infinity);
      cut.push({ start, style, text: text.slice(start, end), isMatch: passed % 2 === 1 });
      start = end;
    }
  }
  return cut;
}

type Props = { line: Line; search?: RegExp; isCurrent: boolean; showsAttempt: boolean };

export const LogRow = memo(({ line, search, isCurrent, showsAttempt }: Props) => (
  <div
    aria-current={isCurrent || undefined}
    style={{ height: ROW_HEIGHT }}
    className={clsx(
      "flex gap-3 whitespace-pre border-l-2 pr-4 pl-1 hover:bg-white/5",
      line.stream === "stderr" ? "border-l-[#ff8585]/60" : "border-l-transparent",
      line.line === 1 && line.attempt > 1 && "shadow-[0_-1px_#3a3e4a]",
      isCurrent && "bg-white/10",
    )}
  >
    <span className="flex shrink-0 select-none gap-3 text-[#9ba1b0]">
      {showsAttempt && <span title={`Attempt ${line.attempt}`}>#{line.attempt}</span>}
      <span className="min-w-[5ch] text-right">{line.line}</span>
      <time dateTime={line.at} title={formatUtc(line.at)} className="max-sm:hidden">
        {clock.format(new Date(line.at))}
      </time>
    </span>
    <span className={LEVELS[line.level ?? ""]}>
      {pieces(line, search).map(({ start, style, text, isMatch }) =>
        isMatch ? (
          <mark key={start} className="rounded-xs bg-[#f0b44c] text-[#0d0e12]">
            {text}
          </mark>
        ) : (
          <span key={start} style={style}>
            {text}
          </span>
        ),
      )}
    </span>
  </div>
));
