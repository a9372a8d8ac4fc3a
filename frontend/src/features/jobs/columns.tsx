import { Badge, StatusBadge } from "@/ui/badge";
import { JobLink, RunLink } from "@/ui/links";
import type { Column } from "@/ui/table";
import { actionsColumn } from "@/ui/table";
import { Blank, Time } from "@/ui/values";
import { actionOf, type Job, PYTHON } from "./job";
import { JobActions } from "./job-actions";

// The widths are fixed, so that the tables of several queues line up.
export const COLUMNS: Column<Job>[] = [
  {
    header: "Job",
    className: "w-full max-w-0",
    cell: (job) => (
      <>
        <div className="flex flex-wrap items-center gap-x-2">
          <JobLink job={job.name} className="link truncate font-medium" />
          {job.status === "paused" && <StatusBadge status="paused" />}
        </div>
        <div className="truncate text-muted text-xs">{job.description || actionOf(job)}</div>
      </>
    ),
  },
  {
    header: "Handler",
    from: "xl",
    className: "min-w-24",
    cell: ({ handler }) => <Badge>{handler.startsWith(PYTHON) ? "python" : handler}</Badge>,
  },
  {
    header: "Queue",
    from: "md",
    cell: ({ queue }) => (
      <div className="w-24 truncate" title={queue}>
        {queue}
      </div>
    ),
  },
  {
    header: "Schedule",
    from: "xl",
    cell: ({ schedule }) => (
      <div className="line-clamp-2 w-64 whitespace-normal" title={schedule?.description}>
        {schedule?.description ?? <Blank />}
      </div>
    ),
  },
  {
    header: "Next run",
    from: "sm",
    className: "min-w-26",
    cell: ({ schedule }) =>
      schedule && schedule.status !== "active" ? (
        <StatusBadge status={schedule.status} />
      ) : (
        <Time relative at={schedule?.nextTickAt} />
      ),
  },
  {
    header: "Last run",
    className: "md:min-w-52",
    cell: ({ lastRun }) =>
      lastRun ? (
        <RunLink run={lastRun.id} className="link flex items-center gap-2">
          <StatusBadge status={lastRun.status} />
          <span className="text-muted max-md:hidden">
            <Time relative at={lastRun.finishedAt ?? lastRun.createdAt} />
          </span>
        </RunLink>
      ) : (
        <Blank />
      ),
  },
  actionsColumn((job) => <JobActions job={job} inRow />),
];
