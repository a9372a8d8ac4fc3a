import { getRouteApi } from "@tanstack/react-router";
import { Download, X } from "lucide-react";
import { api } from "@/api/client";
import { usePaged } from "@/api/queries";
import { useCan } from "@/api/session";
import { saveFile } from "@/lib/download";
import { useAction } from "@/ui/action";
import { Button } from "@/ui/button";
import { RunIcon } from "@/ui/icons";
import { Card, Page, Toolbar } from "@/ui/layout";
import { SelectionBar, useSelection } from "@/ui/selection";
import { Empty } from "@/ui/states";
import { PagedTable } from "@/ui/table";
import { BulkAction } from "./bulk-action";
import { COLUMNS, type RunSummary } from "./columns";
import { queryOf, type RunFilter } from "./filter";
import { NameFilters } from "./name-filters";
import { PeriodFilter, StatusFilter } from "./run-filters";
import { isFinished } from "./statuses";

const route = getRouteApi("/runs/");
const { id, status, job, queue, trigger, attempts, duration, created } = COLUMNS;

const idsOf = (runs: RunSummary[]) => runs.map((run) => run.id);
const isUnfinished = (run: RunSummary) => !isFinished(run);

export function RunsPage() {
  const filter = route.useSearch();
  const navigate = route.useNavigate();
  const onChange = (change: RunFilter) =>
    void navigate({ search: (old) => ({ ...old, ...change }) });
  const isFiltered = Object.values(filter).some(Boolean);

  const list = usePaged("/runs", { query: { ...queryOf(filter), limit: 50 } });
  const shown = list.query.data?.items ?? [];
  const selection = useSelection(idsOf(shown));
  const selected = shown.filter((run) => selection.ids.includes(run.id));
  const canAct = useCan("operator");
  const exportCsv = useAction(async () =>
    saveFile("runs.csv", await api.blob("/runs.csv", { query: queryOf(filter) })),
  );

  return (
    <Page
      title="Runs"
      description="Every request to execute a job, newest first."
      actions={
        <>
          {canAct && isFiltered && shown.some(isUnfinished) && (
            <BulkAction path="/runs/cancel" on={filter} />
          )}
          {canAct && filter.status && shown.some(isFinished) && (
            <BulkAction path="/runs/retry" on={filter} />
          )}
          <Button icon={Download} busy={exportCsv.isPending} onClick={() => exportCsv.mutate()}>
            Export CSV
          </Button>
        </>
      }
    >
      <div className="grid grid-cols-1 gap-2.5">
        <Toolbar>
          <NameFilters filter={filter} onChange={onChange} />
          <PeriodFilter filter={filter} onChange={onChange} />
          {isFiltered && (
            <Button variant="ghost" icon={X} onClick={() => navigate({ search: {} })}>
              Clear filters
            </Button>
          )}
        </Toolbar>
        <StatusFilter filter={filter} onChange={onChange} />
      </div>
      <Card flush>
        <PagedTable
          list={list}
          label="Runs"
          columns={[id, status, job, queue, trigger, attempts, duration, created]}
          rowId={(run) => run.id}
          selection={canAct ? selection : undefined}
          empty={
            <Empty icon={RunIcon} title={isFiltered ? "No runs match" : "No runs yet"}>
              {!isFiltered && "A run appears when a job is enqueued, or its schedule ticks."}
            </Empty>
          }
        />
      </Card>
      <SelectionBar selection={selection}>
        <BulkAction
          path="/runs/retry"
          on={idsOf(selected.filter(isFinished))}
          onDone={selection.clear}
        />
        <BulkAction
          path="/runs/cancel"
          on={idsOf(selected.filter(isUnfinished))}
          onDone={selection.clear}
        />
      </SelectionBar>
    </Page>
  );
}
