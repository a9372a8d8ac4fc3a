import { Plus } from "lucide-react";
import { useApi, usePaged } from "@/api/queries";
import { OUTCOMES } from "@/features/runs/outcomes";
import { Can } from "@/ui/can";
import { Chart } from "@/ui/chart";
import { DialogButton } from "@/ui/dialog";
import { QueueIcon } from "@/ui/icons";
import { Card, Page, Stat, Stats } from "@/ui/layout";
import { Empty, Loaded } from "@/ui/states";
import { PagedTable } from "@/ui/table";
import { Blank, Count } from "@/ui/values";
import { COLUMNS } from "./columns";
import { QueueDialog } from "./queue-dialog";

export function QueuesPage() {
  const list = usePaged("/queues", { query: { limit: 25 } });
  const analytics = useApi("/analytics", { query: { minutes: 60, days: 1 } });

  const counts = analytics.data?.counts;
  const tile = (status: string) => (counts ? <Count value={counts[status] ?? 0} /> : <Blank />);

  return (
    <Page
      title="Queues"
      description="What is waiting, and what holds it back."
      actions={
        <Can as="operator">
          <DialogButton
            variant="primary"
            icon={Plus}
            dialog={(close) => <QueueDialog onClose={close} />}
          >
            New queue
          </DialogButton>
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
        <PagedTable
          list={list}
          label="Queues"
          columns={COLUMNS}
          rowId={(queue) => queue.name}
          empty={
            <Empty icon={QueueIcon} title="No queues">
              A queue appears when a job names it.
            </Empty>
          }
        />
      </Card>
      <Card title="Throughput in the last hour">
        <Loaded query={analytics}>
          {({ perMinute }) => (
            <Chart kind="bar" label="Runs per minute" data={perMinute} series={OUTCOMES} />
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
