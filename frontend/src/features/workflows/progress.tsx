import clsx from "clsx";
import type { Schemas } from "@/api/client";
import { formatCount } from "@/lib/format";
import { colorOf, toneOf } from "@/ui/tone";

const FATES = ["succeeded", "failed", "cancelled", "skipped"] as const;

type Props = { counts: Schemas["Counts"]; inColumn?: boolean };

/** The share of runs that met each fate. What is left of the bar is unfinished. */
export function Progress({ counts, inColumn }: Props) {
  const met = FATES.map((fate) => ({ fate, count: counts[fate] ?? 0 })).filter((f) => f.count);
  const finished = met.reduce((sum, { count }) => sum + count, 0);
  const story = met.map(({ fate, count }) => `${formatCount(count)} ${fate}`).join(", ");
  const label = `${story || "none finished"} of ${formatCount(counts.total)}`;
  return (
    <span className="flex items-center gap-2" title={label}>
      <span
        role="img"
        aria-label={label}
        className="flex h-1.5 min-w-10 flex-1 overflow-hidden rounded-full bg-line"
      >
        {met.map(({ fate, count }) => (
          <span
            key={fate}
            className="min-w-0.5 motion-safe:transition-[width]"
            style={{ width: `${(count / counts.total) * 100}%`, background: colorOf(toneOf(fate)) }}
          />
        ))}
      </span>
      <span
        className={clsx(
          "whitespace-nowrap text-right text-muted text-xs tabular-nums",
          inColumn && "sm:min-w-28",
        )}
      >
        {formatCount(finished)} / {formatCount(counts.total)}
      </span>
    </span>
  );
}
