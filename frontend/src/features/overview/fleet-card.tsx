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
} from "@/features/workers/worker";
import { formatCount, plural } from "@/lib/format";
import { StatusBadge } from "@/ui/badge";
import { Card } from "@/ui/layout";
import { PageLink } from "@/ui/links";
import { Loaded } from "@/ui/states";
import { Meter } from "@/ui/values";

const MOST_CARDS = 3;

export function FleetCard() {
  return (
    <Card
      title="Workers"
      actions={
        <PageLink to="/workers" className="link text-muted">
          All workers
        </PageLink>
      }
    >
      <Loaded query={useFleet()}>{({ items }) => <Fleet live={items.filter(isLive)} />}</Loaded>
    </Card>
  );
}

function Fleet({ live }: { live: Worker[] }) {
  if (!live.length) return <NoWorkers />;
  const { busy, total } = slotsOf(live);
  return (
    <div className="grid grid-cols-1 gap-3">
      <div className="grid gap-1.5">
        <p className="flex justify-between tabular-nums">
          <span className="text-muted">
            {formatCount(busy)} of {plural(total, "slot")} in use
          </span>
          <span className="font-semibold">{Math.round((busy / total) * 100)}%</span>
        </p>
        <Meter label="Slots in use on all workers" value={busy} max={total} />
      </div>
      {live.slice(0, MOST_CARDS).map((worker) => (
        <div key={worker.id} className="grid grid-cols-1 gap-1 rounded-md border px-3 py-2">
          <div className="flex items-center justify-between gap-2">
            <WorkerLink worker={worker} />
            <StatusBadge status={worker.status} />
          </div>
          <Slots worker={worker} />
          <div className="flex gap-3 whitespace-nowrap text-muted text-xs tabular-nums">
            <span className="mr-auto truncate">{queuesOf(worker)}</span>
            <span>
              CPU <Cpu worker={worker} />
            </span>
            <span>
              Memory <Memory worker={worker} />
            </span>
          </div>
        </div>
      ))}
      {live.length > MOST_CARDS && (
        <PageLink to="/workers" className="link text-muted text-xs">
          and {live.length - MOST_CARDS} more
        </PageLink>
      )}
    </div>
  );
}
