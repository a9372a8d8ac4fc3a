import clsx from "clsx";
import type { Schemas } from "@/api/client";
import { formatCount } from "@/lib/format";
import { toneOf } from "@/ui/tone";
import { ShareBar } from "@/ui/values";

const FATES = ["succeeded", "failed", "cancelled", "skipped"] as const;

type Props = { counts: Schemas["Counts"]; inColumn?: boolean };

/** The share of runs that met each fate. What is left of the bar is unfinished. */
export function Progress({ counts, inColumn }: Props) {
  const met = FATES.map((name) => ({ name, count: counts[name] ?? 0, tone: toneOf(name) })).filter(
    ({ count }) => count,
  );
  const finished = met.reduce((sum, { count }) => sum + count, 0);
  const story = met.map(({ name, count }) => `${formatCount(count)} ${name}`).join(", ");
  const label = `${story || "none finished"} of ${formatCount(counts.total)}`;
  return (
    <span className="flex items-center gap-2" title={label}>
      <ShareBar role="img" aria-label={label} parts={met} total={counts.total} />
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
