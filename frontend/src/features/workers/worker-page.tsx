import { useParams } from "@tanstack/react-router";
import type { Schemas } from "@/api/client";
import { useApi } from "@/api/queries";
import { Badge, StatusBadge } from "@/ui/badge";
import { RunIcon } from "@/ui/icons";
import { Card, Facts, Page, Stat, Stats } from "@/ui/layout";
import { JobLink, PageLink, RunLink } from "@/ui/links";
import { Empty, Loaded, Notice } from "@/ui/states";
import { type Column, Table } from "@/ui/table";
import { Duration, Elapsed, Time } from "@/ui/values";
import { useRefetchOnHeartbeat } from "./heartbeat";
import { UsageCharts } from "./usage-charts";
import { Cpu, isLive, Memory, queuesOf, Slots, type Worker } from "./worker";
import { WorkerLog } from "./worker-log";

const COLUMNS: Column<Schemas["WorkerRun"]>[] = [
  { header: "Run", cell: ({ id }) => <RunLink run={id} /> },
  { header: "Job", cell: ({ job }) => <JobLink job={job} />, className: "max-w-48 truncate" },
  { header: "Queue", from: "sm", cell: ({ queue }) => queue },
  { header: "Attempt", from: "sm", align: "right", cell: ({ attempt }) => attempt },
  { header: "Elapsed", align: "right", cell: ({ startedAt }) => <Elapsed since={startedAt} /> },
];

export function WorkerPage() {
  const path = useParams({ from: "/workers/$worker" });
  const query = useApi("/workers/{worker}", { path });
  return (
    <Page
      title={query.data?.name ?? path.worker}
      parent={<PageLink to="/workers">Workers</PageLink>}
      badge={query.data && <StatusBadge status={query.data.status} />}
    >
      <Loaded query={query}>{(worker) => <Details key={worker.id} worker={worker} />}</Loaded>
    </Page>
  );
}

function Details({ worker }: { worker: Worker }) {
  return (
    <>
      {worker.status === "lost" && (
        <Notice tone="warn">
          It stopped heartbeating without signing off. The attempts that it held end as lost.
        </Notice>
      )}
      {isLive(worker) && (
        <Stats>
          <Stat label="Slots in use">
            <Slots worker={worker} />
          </Stat>
          <Stat label="CPU">
            <Cpu worker={worker} />
          </Stat>
          <Stat label="Memory">
            <Memory worker={worker} />
          </Stat>
          <Stat label="Up for">
            <Elapsed since={worker.startedAt} />
          </Stat>
        </Stats>
      )}
      <div className="grid grid-cols-1 gap-4 lg:grid-cols-[3fr_2fr]">
        <CurrentRuns worker={worker} />
        <Card title="Details">
          <Facts
            facts={{
              Host: worker.host,
              Process: worker.pid,
              Queues: queuesOf(worker),
              Started: <Time at={worker.startedAt} />,
              "Last seen": <Time at={worker.heartbeatAt} relative />,
              Lease: <Duration ms={worker.leaseMs} />,
              Handlers: worker.handlers.length > 0 && (
                <div className="flex flex-wrap gap-1">
                  {worker.handlers.map((name) => (
                    <Badge key={name}>{name}</Badge>
                  ))}
                </div>
              ),
            }}
          />
        </Card>
      </div>
      <UsageCharts workers={[worker]} />
      <WorkerLog worker={worker} />
    </>
  );
}

function CurrentRuns({ worker }: { worker: Worker }) {
  const query = useApi("/workers/{worker}/runs", { path: { worker: worker.id }, lazy: true });
  useRefetchOnHeartbeat(worker, query);
  return (
    <Card flush title="Current runs">
      <div className="max-h-96 overflow-y-auto">
        <Loaded query={query}>
          {({ items }) => (
            <Table
              label="Current runs"
              columns={COLUMNS}
              rows={items}
              rowId={(run) => run.id}
              empty={<Empty icon={RunIcon} title="Nothing is running here" />}
            />
          )}
        </Loaded>
      </div>
    </Card>
  );
}
