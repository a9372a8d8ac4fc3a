import { CalendarClock, History } from "lucide-react";
import { useState } from "react";
import type { Schemas } from "@/api/client";
import { usePaged } from "@/api/queries";
import { type Job, useRights } from "@/features/jobs/job";
import { formatDateTime, plural, sentence } from "@/lib/format";
import { Badge } from "@/ui/badge";
import { Button } from "@/ui/button";
import { wordOptions } from "@/ui/fields";
import { ChoiceFilter } from "@/ui/filters";
import { Card, Toolbar } from "@/ui/layout";
import { RunLink } from "@/ui/links";
import { Empty } from "@/ui/states";
import { actionsColumn, type Column, PagedTable } from "@/ui/table";
import { Blank, Time } from "@/ui/values";
import { BackfillDialog, type Range } from "./backfill-dialog";

type Tick = Schemas["Tick"];

const TONES = { ran: "ok", skipped: "warn", missed: "danger", backfilled: "violet" } as const;
const DAY_MS = 86_400_000;

const COLUMNS: Column<Tick>[] = [
  {
    header: "Tick",
    cell: ({ at, lastAt, count }) => (
      <>
        <Time at={at} />
        {count > 1 && (
          <div className="whitespace-normal text-muted text-xs">
            {plural(count, "tick")}, to <Time at={lastAt} />
          </div>
        )}
      </>
    ),
  },
  {
    header: "Outcome",
    cell: ({ outcome }) => <Badge tone={TONES[outcome]}>{sentence(outcome)}</Badge>,
  },
  {
    header: "Run",
    from: "sm",
    cell: ({ outcome, runId }) =>
      runId ? (
        <>
          {outcome === "skipped" && <span className="text-muted">held up by </span>}
          <RunLink run={runId} />
        </>
      ) : (
        <Blank />
      ),
  },
  { header: "Recorded", from: "md", cell: ({ recordedAt }) => <Time relative at={recordedAt} /> },
];

const lastDay = () => ({
  from: new Date(Date.now() - DAY_MS).toISOString(),
  to: new Date().toISOString(),
});

type Props = { job: Job; outcome?: string; onFilter: (outcome: string) => void };

/** What became of each tick. One that made no run can be backfilled from its row. */
export function Ledger({ job, outcome, onFilter }: Props) {
  const list = usePaged("/jobs/{job}/ticks", {
    path: { job: job.id },
    query: { outcome: outcome as Tick["outcome"], limit: 25 },
  });
  const [range, setRange] = useState<Range>();
  const canBackfill = useRights(job).canOperate && Boolean(job.schedule);

  const action: Column<Tick> = actionsColumn(
    ({ outcome, at, lastAt }) =>
      (outcome === "missed" || outcome === "skipped") && (
        <Button
          small
          aria-label={`Backfill ${formatDateTime(at)}`}
          onClick={() => setRange({ from: at, to: lastAt })}
        >
          Backfill
        </Button>
      ),
  );
  return (
    <>
      <Toolbar>
        <ChoiceFilter
          noun="outcome"
          options={wordOptions(Object.keys(TONES))}
          value={outcome}
          onChange={onFilter}
        />
        {canBackfill && (
          <Button icon={History} onClick={() => setRange(lastDay())}>
            Backfill a range
          </Button>
        )}
      </Toolbar>
      <Card flush>
        <PagedTable
          list={list}
          label="Ticks"
          columns={canBackfill ? [...COLUMNS, action] : COLUMNS}
          rowId={(tick) => tick.id}
          empty={
            <Empty icon={CalendarClock} title={outcome ? "No tick matches" : "No ticks yet"}>
              Each firing of a schedule is listed here, whether or not it made a run.
            </Empty>
          }
        />
      </Card>
      {range && <BackfillDialog job={job} {...range} onClose={() => setRange(undefined)} />}
    </>
  );
}
