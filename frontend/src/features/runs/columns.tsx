import type { Schemas } from "@/api/client";
import { sentence } from "@/lib/format";
import { Badge, StatusBadge } from "@/ui/badge";
import { JobLink, RunLink, RunsLink } from "@/ui/links";
import type { Column } from "@/ui/table";
import { Count, Duration, Elapsed, Time } from "@/ui/values";

export type RunSummary = Schemas["RunSummary"];

export function RunStatus({ run }: { run: RunSummary }) {
  if (run.status === "running" && run.cancelRequested) return <Badge tone="warn">Stopping</Badge>;
  return <StatusBadge status={run.status} />;
}

export function RunDuration({ run }: { run: RunSummary }) {
  if (run.status === "running" && run.startedAt) return <Elapsed since={run.startedAt} />;
  return <Duration ms={run.durationMs} />;
}

export const COLUMNS = {
  id: {
    header: "Run",
    cell: (run) => <RunLink run={run.id} className="link font-mono text-accent" />,
  },
  status: { header: "Status", cell: (run) => <RunStatus run={run} /> },
  job: {
    header: "Job",
    // With no width of its own, it takes what the other columns leave and cuts its text to fit.
    className: "w-full min-w-28 max-w-0",
    cell: (run) => (
      <div className="truncate text-muted" title={run.error ?? run.title ?? run.job}>
        <JobLink job={run.jobId} className="link font-medium text-ink">
          {run.title ?? run.job}
        </JobLink>
        {run.error && <span className="ml-3 font-mono text-xs max-sm:hidden">{run.error}</span>}
      </div>
    ),
  },
  error: {
    header: "Error",
    className: "w-full max-w-0",
    cell: (run) => (
      <div className="truncate font-mono text-muted text-xs" title={run.error ?? undefined}>
        {run.error}
      </div>
    ),
  },
  queue: {
    header: "Queue",
    from: "lg",
    className: "max-w-40 truncate",
    cell: (run) => <RunsLink queue={run.queue}>{run.queue}</RunsLink>,
  },
  trigger: { header: "Trigger", from: "lg", cell: (run) => sentence(run.trigger) },
  attempts: {
    header: "Attempts",
    align: "right",
    from: "md",
    cell: (run) => <Count value={run.attempt} tone={run.attempt > 1 ? "warn" : undefined} />,
  },
  duration: {
    header: "Duration",
    align: "right",
    from: "sm",
    cell: (run) => <RunDuration run={run} />,
  },
  created: {
    header: "Created",
    align: "right",
    from: "sm",
    cell: (run) => <Time at={run.createdAt} relative />,
  },
} satisfies Record<string, Column<RunSummary>>;
