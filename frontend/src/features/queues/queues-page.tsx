import { Plus } from "lucide-react";
import { useState } from "react";
import { useApi, usePaged } from "@/api/queries";
import { Button } from "@/ui/button";
import { Can } from "@/ui/can";
import { OUTCOMES } from "@/features/runs/outcomes";
import { Chart } from "@/ui/chart";
import { QueueIcon } from "@/ui/icons";
import { Card, Page, Stat, Stats } from "@/ui/layout";
import { Empty, Loaded } from "@/ui/states";
import { Table } from "@/ui/table";
import { Blank, Count } from "@/ui/values";
import { COLUMNS } from "./columns";
import { QueueDialog } from "./queue-dialog";

export function QueuesPage() {
  const { query, paging } = usePaged("/queues", { query: { limit: 25 } });
  const analytics = useApi("/analytics", { query: { minutes: 60, days: 1 } });
  const [creating, setCreating] = useState(false);
  const counts = analytics.data?.counts;
  const tile = (status: string) => (counts ? <Count value={counts[status] ?? 0} /> : <Blank />);

  return (
    <Page
      title="Queues"
      description="What is waiting, and what holds it back."
      actions={
        <Can as="operator">
          <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
            New queue
          </Button>
        </Can>
      }
    >
      <Stats>
        <Stat label="Running" hint="on a worker">
          {tile("running")}
        </Stat>
        <Stat label="Queued" hint="for a free slot">
          {tile("queued")}
        </Stat>
        <Stat label="Waiting" hint="on a pause, a limit or a step">
          {tile("waiting")}
        </Stat>
        <Stat label="Delayed" hint="not yet due">
          {tile("delayed")}
        </Stat>
      </Stats>
      <Card flush>
        <Loaded query={query}>
          {({ items }) => (
            <Table
              label="Queues"
              columns={COLUMNS}
              rows={items}
              rowId={(queue) => queue.name}
              paging={paging}
              empty={
                <Empty icon={QueueIcon} title="No queues">
                  A queue appears when a job names it.
                </Empty>
              }
            />
          )}
        </Loaded>
      </Card>
      <Card title="Throughput in the last hour">
        <Loaded query={analytics}>
          {({ perMinute }) => (
            <Chart kind="bar" label="Runs per minute" data={perMinute} series={OUTCOMES} />
          )}
        </Loaded>
      </Card>
      {creating && <QueueDialog onClose={() => setCreating(false)} />}
    </Page>
  );
}
