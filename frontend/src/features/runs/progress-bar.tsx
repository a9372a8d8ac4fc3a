import type { Schemas } from "@/api/client";
import { ShareBar } from "@/ui/values";

/** What a running handler last reported. With no total there is only a count to show. */
export function ProgressBar({ progress }: { progress: Schemas["Progress"] }) {
  const { done, total, message } = progress;
  const percent = total ? Math.min(100, (100 * done) / total) : null;
  const amount = done.toLocaleString() + (total ? ` of ${total.toLocaleString()}` : "");
  return (
    <div className="grid grid-cols-1 gap-2 rounded-lg border bg-surface px-4 py-3">
      <div className="flex items-baseline justify-between gap-4">
        <span className="min-w-0 break-words font-medium">{message ?? "Progress"}</span>
        <span className="shrink-0 text-muted tabular-nums">
          {amount}
          {percent !== null && ` · ${Math.floor(percent)}%`}
        </span>
      </div>
      {percent !== null && (
        <ShareBar
          role="progressbar"
          aria-label="Progress"
          aria-valuenow={Math.floor(percent)}
          parts={[{ name: "done", count: percent, tone: "info" }]}
          total={100}
        />
      )}
    </div>
  );
}
