import { Link } from "@tanstack/react-router";
import type { Schemas } from "@/api/client";
import { useApi } from "@/api/queries";
import { FINISHED } from "@/features/runs/statuses";
import { formatDateTime, formatDuration, sentence } from "@/lib/format";
import { Dot } from "@/ui/badge";
import { RunIcon } from "@/ui/icons";
import { Card } from "@/ui/layout";
import { hrefs } from "@/ui/links";
import { Empty, Loaded } from "@/ui/states";
import { colorOf, toneOf } from "@/ui/tone";
import { Time } from "@/ui/values";

type Run = Schemas["RunSummary"];

const BARS = 40;

/** The latest finished runs, oldest first. Each is a bar as tall as it took. */
export function Timeline({ job }: { job: string }) {
  const query = useApi("/runs", { query: { job, status: FINISHED, limit: BARS } });
  const legend = FINISHED.map((status) => (
    <span key={status} className="flex items-center gap-1.5 text-muted text-xs">
      <Dot tone={toneOf(status)} />
      {sentence(status)}
    </span>
  ));
  return (
    <Card title="Timeline" actions={legend} className="lg:col-span-3">
      <Loaded query={query}>
        {({ items }) =>
          items.length ? (
            <Bars runs={items} />
          ) : (
            <Empty icon={RunIcon} title="No run has finished yet" />
          )
        }
      </Loaded>
    </Card>
  );
}

function describe({ id, status, durationMs, startedAt, createdAt }: Run) {
  const took = durationMs == null ? "" : ` in ${formatDuration(durationMs)}`;
  return `Run ${id}: ${sentence(status)}${took}, ${formatDateTime(startedAt ?? createdAt)}`;
}

function Bars({ runs }: { runs: Run[] }) {
  const longest = Math.max(1, ...runs.map((run) => run.durationMs ?? 0));
  return (
    <div className="grid gap-1 text-muted text-xs">
      <span>{formatDuration(longest)}</span>
      <div className="flex h-32 gap-0.5 border-y [border-top-style:dashed]">
        {runs.toReversed().map((run) => (
          <Link
            key={run.id}
            to={hrefs.run(run.id)}
            aria-label={describe(run)}
            title={describe(run)}
            // The history lists the same runs, without forty stops on the way to it.
            tabIndex={-1}
            className="flex min-w-0 flex-1 items-end justify-center hover:bg-raised"
          >
            <span
              className="min-h-1 w-full max-w-6 rounded-t-xs opacity-85"
              style={{
                height: `${((run.durationMs ?? 0) / longest) * 100}%`,
                background: colorOf(toneOf(run.status)),
              }}
            />
          </Link>
        ))}
      </div>
      <div className="flex justify-between">
        <Time relative at={runs.at(-1)?.finishedAt} />
        <Time relative at={runs[0]?.finishedAt} />
      </div>
    </div>
  );
}
