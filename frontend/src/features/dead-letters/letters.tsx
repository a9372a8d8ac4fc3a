import { RotateCw } from "lucide-react";
import { api } from "@/api/client";
import { usePaged } from "@/api/queries";
import { useCan } from "@/api/session";
import { BulkAction } from "@/features/runs/bulk-action";
import { COLUMNS, type RunSummary } from "@/features/runs/columns";
import { useAction } from "@/ui/action";
import { IconButton } from "@/ui/button";
import { DeadLetterIcon } from "@/ui/icons";
import { Card } from "@/ui/layout";
import { JobLink } from "@/ui/links";
import { SelectionBar, useSelection } from "@/ui/selection";
import { Empty } from "@/ui/states";
import { actionsColumn, type Column, PagedTable } from "@/ui/table";
import { Time } from "@/ui/values";

export type Filter = { job?: string; queue?: string; group?: string };

function RetryButton({ run }: { run: string }) {
  const retry = useAction(
    () => api.post("/runs/{run}/retry", { path: { run }, body: {} }),
    `Retrying run ${run}`,
  );
  return <IconButton icon={RotateCw} label={`Retry run ${run}`} onClick={() => retry.mutate()} />;
}

const SHOWN: Column<RunSummary>[] = [
  COLUMNS.id,
  {
    header: "Job",
    className: "max-w-28 truncate font-medium sm:max-w-56",
    cell: (run) => <JobLink job={run.jobId}>{run.title ?? run.job}</JobLink>,
  },
  COLUMNS.error,
  COLUMNS.queue,
  COLUMNS.attempts,
  {
    header: "Failed",
    align: "right",
    from: "sm",
    cell: (run) => <Time at={run.finishedAt} relative />,
  },
];
const RETRY: Column<RunSummary> = actionsColumn((run) => <RetryButton run={run.id} />);

export function NoLetters({ filter }: { filter: Filter }) {
  const isFiltered = Object.values(filter).some(Boolean);
  return (
    <Empty icon={DeadLetterIcon} title={isFiltered ? "No dead letters match" : "No dead letters"}>
      A run lands here when its last attempt fails.
    </Empty>
  );
}

export function Letters({ filter }: { filter: Filter }) {
  const list = usePaged("/dlq", { query: { ...filter, limit: 50 } });
  const selection = useSelection(list.query.data?.items.map((run) => run.id));
  const canAct = useCan("operator");
  return (
    <>
      <Card flush>
        <PagedTable
          list={list}
          label="Dead letters"
          columns={canAct ? [...SHOWN, RETRY] : SHOWN}
          rowId={(run) => run.id}
          selection={canAct ? selection : undefined}
          empty={<NoLetters filter={filter} />}
        />
      </Card>
      <SelectionBar selection={selection}>
        <BulkAction path="/dlq/retry" on={selection.ids} onDone={selection.clear} />
        <BulkAction path="/dlq/purge" on={selection.ids} onDone={selection.clear} />
      </SelectionBar>
    </>
  );
}
