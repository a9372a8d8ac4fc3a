import type { Schemas } from "@/api/client";
import { useApi } from "@/api/queries";
import { exactDuration, formatCompact, formatCount, formatRate } from "@/lib/format";
import { Badge, StatusBadge } from "@/ui/badge";
import { Can } from "@/ui/can";
import { RunsLink } from "@/ui/links";
import { Sparkline } from "@/ui/sparkline";
import type { Column } from "@/ui/table";
import { actionsColumn } from "@/ui/table";
import { Blank, Count, Duration, Time } from "@/ui/values";
import { QueueActions } from "./queue-actions";

type Queue = Schemas["QueueStats"];

const MINUTES = 15;

const countColumn = (
  header: string,
  statuses: Schemas["RunStatus"][],
  rest: Pick<Column<Queue>, "from"> & { tone?: "info" | "danger" } = {},
): Column<Queue> => ({
  header,
  align: "right",
  from: rest.from,
  cell: ({ name, counts }) => (
    <RunsLink queue={name} status={statuses.join()}>
      <Count
        value={statuses.reduce((sum, status) => sum + (counts[status] ?? 0), 0)}
        tone={rest.tone}
      />
    </RunsLink>
  ),
});

export const COLUMNS: Column<Queue>[] = [
  {
    header: "Queue",
    cell: ({ name, status, pausedBy, pausedAt }) => (
      <div className="flex flex-wrap items-center gap-x-2">
        <RunsLink queue={name} className="link max-w-32 truncate font-medium sm:max-w-64">
          {name}
        </RunsLink>
        {status === "paused" && <StatusBadge status={status} />}
        {pausedBy && (
          <span className="text-muted text-xs max-md:hidden">
            by {pausedBy} <Time at={pausedAt} relative />
          </span>
        )}
      </div>
    ),
  },
  countColumn("Depth", ["queued", "waiting"]),
  { header: "Oldest wait", align: "right", cell: (queue) => <Duration ms={queue.oldestWaitMs} /> },
  countColumn("Running", ["running"], { from: "sm", tone: "info" }),
  countColumn("Due later", ["delayed", "retrying"], { from: "xl" }),
  countColumn("Dead letters", ["dead_lettered"], { from: "md", tone: "danger" }),
  {
    header: "Throughput",
    align: "right",
    from: "md",
    cell: ({ name }) => <Throughput queue={name} />,
  },
  { header: "Limits", from: "md", className: "pl-8", cell: (queue) => <Limits queue={queue} /> },
  actionsColumn((queue) => (
    <Can as="operator">
      <QueueActions queue={queue} />
    </Can>
  )),
];

function Throughput({ queue }: { queue: string }) {
  const { data } = useApi("/analytics", {
    query: { queue, minutes: MINUTES, days: 1 },
    lazy: true,
  });
  if (!data) return <Blank />;
  const finished = data.perMinute.map((minute) => minute.succeeded + minute.deadLettered);
  const total = finished.reduce((sum, count) => sum + count, 0);
  return (
    <div
      className="flex items-center justify-end gap-2"
      title={`${formatCount(total)} finished in the last ${MINUTES} minutes`}
    >
      <span>
        {formatCompact(Number((total / MINUTES).toFixed(1)))}
        <span className="text-muted">/min</span>
      </span>
      <Sparkline values={finished} />
    </div>
  );
}

function Limits({ queue: { maxParallel, rate, timeoutMs } }: { queue: Queue }) {
  if (!maxParallel && !rate && !timeoutMs) return <Blank />;
  return (
    <div className="flex flex-wrap gap-1">
      {maxParallel && <Badge>{formatCount(maxParallel)} at once</Badge>}
      {rate && <Badge>{formatRate(rate)}</Badge>}
      {timeoutMs && <Badge>{exactDuration(timeoutMs)} timeout</Badge>}
    </div>
  );
}
