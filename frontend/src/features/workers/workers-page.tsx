import { StatusBadge } from "@/ui/badge";
import { Card, Page, Stat, Stats } from "@/ui/layout";
import { Loaded } from "@/ui/states";
import { type Column, Table } from "@/ui/table";
import { Count, Time } from "@/ui/values";
import { UsageCharts } from "./usage-charts";
import {
  Cpu,
  isLive,
  Memory,
  NoWorkers,
  queuesOf,
  Slots,
  slotsOf,
  useFleet,
  type Worker,
  WorkerLink,
} from "./worker";

const IDENTITY: Column<Worker>[] = [
  { header: "Worker", cell: (worker) => <WorkerLink worker={worker} /> },
  { header: "Status", cell: ({ status }) => <StatusBadge status={status} /> },
  { header: "Queues", from: "md", cell: queuesOf, className: "max-w-64 truncate" },
];

const TIMES: Column<Worker>[] = [
  {
    header: "Started",
    from: "lg",
    align: "right",
    cell: ({ startedAt }) => <Time at={startedAt} relative />,
  },
  {
    header: "Last seen",
    from: "sm",
    align: "right",
    cell: ({ heartbeatAt }) => <Time at={heartbeatAt} relative />,
  },
];

const LOAD: Column<Worker>[] = [
  { header: "Slots in use", cell: (worker) => <Slots worker={worker} />, className: "sm:w-48" },
  { header: "CPU", from: "sm", align: "right", cell: (worker) => <Cpu worker={worker} /> },
  { header: "Memory", from: "sm", align: "right", cell: (worker) => <Memory worker={worker} /> },
];

const idOf = (worker: Worker) => worker.id;

export function WorkersPage() {
  return (
    <Page title="Workers" description="The processes that execute runs.">
      <Loaded query={useFleet()}>{({ items }) => <Fleet workers={items} />}</Loaded>
    </Page>
  );
}

function Fleet({ workers }: { workers: Worker[] }) {
  const live = workers.filter(isLive);
  const gone = workers.filter((worker) => !isLive(worker));
  const { busy, total } = slotsOf(workers);
  return (
    <>
      <Stats>
        <Stat label="Online">
          <Count value={live.length} />
        </Stat>
        <Stat label="Slots in use">
          <Count value={busy} /> / <Count value={total} />
        </Stat>
        <Stat label="Lost in the last day">
          <Count value={gone.filter(({ status }) => status === "lost").length} tone="danger" />
        </Stat>
      </Stats>
      <Card flush>
        <Table
          label="Online workers"
          columns={[...IDENTITY, ...LOAD, ...TIMES]}
          rows={live}
          rowId={idOf}
          empty={<NoWorkers />}
        />
      </Card>
      {live.length > 0 && <UsageCharts workers={live} />}
      {gone.length > 0 && (
        <Card flush title="Offline in the last day">
          <Table
            label="Offline workers"
            columns={[...IDENTITY, ...TIMES]}
            rows={gone}
            rowId={idOf}
            empty={null}
          />
        </Card>
      )}
    </>
  );
}
