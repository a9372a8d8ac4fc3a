/** What the overview and the workers' pages both show of a worker. */

import type { Schemas } from "@/api/client";
import { useApi } from "@/api/queries";
import { formatBytes } from "@/lib/format";
import { CodeBlock } from "@/ui/code";
import { WorkerIcon } from "@/ui/icons";
import { hrefs, PageLink } from "@/ui/links";
import { Empty } from "@/ui/states";
import { Blank, Meter } from "@/ui/values";

export type Worker = Schemas["Worker"];

export const useFleet = () => useApi("/workers", { query: { limit: 1000 } });

export const isLive = ({ status }: Worker) => status === "online" || status === "draining";

export const queuesOf = ({ queues }: Worker) => queues.join(", ") || "All queues";

export const formatCpu = (percent: number) => `${Number(percent.toFixed(percent < 10 ? 1 : 0))}%`;

export function slotsOf(workers: Worker[]) {
  const live = workers.filter(isLive);
  return {
    busy: live.reduce((sum, worker) => sum + worker.running, 0),
    total: live.reduce((sum, worker) => sum + worker.concurrency, 0),
  };
}

type Props = { worker: Worker };

export const WorkerLink = ({ worker }: Props) => (
  <PageLink to={hrefs.worker(worker.id)} className="link truncate font-medium">
    {worker.name}
  </PageLink>
);

export function Slots({ worker }: Props) {
  if (!isLive(worker)) return <Blank />;
  return (
    <div className="grid grid-cols-[1fr_auto] items-center gap-2 tabular-nums">
      <Meter label="Slots in use" value={worker.running} max={worker.concurrency} />
      {worker.running} / {worker.concurrency}
    </div>
  );
}

export const Cpu = ({ worker }: Props) =>
  isLive(worker) && worker.cpuPercent != null ? formatCpu(worker.cpuPercent) : <Blank />;

export const Memory = ({ worker }: Props) =>
  isLive(worker) && worker.memoryBytes != null ? formatBytes(worker.memoryBytes) : <Blank />;

export const NoWorkers = () => (
  <Empty
    icon={WorkerIcon}
    title="No worker is online"
    action={<CodeBlock label="the command" text="taskflow worker" />}
  >
    Runs are kept until one starts.
  </Empty>
);
