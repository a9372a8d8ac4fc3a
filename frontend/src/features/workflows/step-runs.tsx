import { useState } from "react";
import type { Schemas } from "@/api/client";
import { usePaged } from "@/api/queries";
import { StatusBadge } from "@/ui/badge";
import { Button } from "@/ui/button";
import { Card } from "@/ui/layout";
import { RunLink } from "@/ui/links";
import { Empty } from "@/ui/states";
import { type Column, PagedTable } from "@/ui/table";

const COLUMNS: Column<Schemas["StepResult"]>[] = [
  { header: "Run", cell: ({ id }) => <RunLink run={id} className="link font-mono text-accent" /> },
  { header: "Status", cell: ({ status }) => <StatusBadge status={status} /> },
  {
    header: "Result or error",
    className: "w-full max-w-0",
    cell: ({ error, result }) => (
      <div className="truncate font-mono text-muted text-xs" title={error ?? undefined}>
        {error ?? (result === null ? "" : JSON.stringify(result).slice(0, 300))}
      </div>
    ),
  },
];

export function StepRuns({ workflow, step }: { workflow: string; step: Schemas["Step"] }) {
  const [unsuccessful, setUnsuccessful] = useState(false);
  const list = usePaged("/workflows/{workflow}/steps/{step}/results", {
    path: { workflow, step: step.name },
    query: { unsuccessful, limit: 10 },
  });
  const toggle = (
    <Button onClick={() => setUnsuccessful(!unsuccessful)}>
      {unsuccessful ? "Show all" : "Show unsuccessful"}
    </Button>
  );
  return (
    <Card flush title={`Runs of ${step.name}`} actions={!step.runId && toggle}>
      <PagedTable
        list={list}
        label="Runs"
        columns={COLUMNS}
        rowId={({ id }) => id}
        empty={<Empty title={unsuccessful ? "No unsuccessful runs" : "No runs"} />}
      />
    </Card>
  );
}
