import type { Schemas } from "@/api/client";
import { usePaged } from "@/api/queries";
import { Badge } from "@/ui/badge";
import { Card } from "@/ui/layout";
import { JobLink, PageLink, RunLink } from "@/ui/links";
import { actionsColumn, type Column, PagedTable } from "@/ui/table";
import { Count, Time } from "@/ui/values";
import { type Filter, NoLetters } from "./letters";
import { ReplayButton } from "./replay-button";

type Group = Schemas["DeadLetterGroup"];

export function GroupLink({ group, pattern }: { group: string; pattern: string }) {
  return (
    <PageLink to="/dead-letters" search={{ group }} className="link wrap-anywhere font-medium">
      {pattern || "No error was recorded"}
    </PageLink>
  );
}

function Failure({ group }: { group: Group }) {
  return (
    <div className="grid gap-0.5 whitespace-normal py-1">
      <div>
        <GroupLink group={group.id} pattern={group.pattern} />{" "}
        {group.code && <Badge>{group.code}</Badge>}
      </div>
      <div className="wrap-anywhere text-muted text-xs">
        <JobLink job={group.jobId}>{group.job}</JobLink>
        {group.location && ` · ${group.location}`}
      </div>
    </div>
  );
}

const COLUMNS: Column<Group>[] = [
  { header: "Error", cell: (group) => <Failure group={group} /> },
  {
    header: "Example",
    from: "xl",
    className: "max-w-80 truncate text-muted",
    cell: (group) => (
      <RunLink run={group.exampleRunId} className="link">
        {group.exampleError ?? `Run ${group.exampleRunId}`}
      </RunLink>
    ),
  },
  { header: "Runs", align: "right", cell: (group) => <Count value={group.count} tone="danger" /> },
  {
    header: "First seen",
    align: "right",
    from: "md",
    cell: (group) => <Time at={group.firstSeenAt} relative />,
  },
  {
    header: "Last seen",
    align: "right",
    from: "sm",
    cell: (group) => <Time at={group.lastSeenAt} relative />,
  },
  actionsColumn((group) => <ReplayButton group={group} />),
];

export function Groups({ filter }: { filter: Filter }) {
  const list = usePaged("/dlq/groups", { query: { ...filter, limit: 25 } });
  return (
    <Card flush>
      <PagedTable
        list={list}
        label="Groups"
        columns={COLUMNS}
        rowId={(group) => group.id}
        empty={<NoLetters filter={filter} />}
      />
    </Card>
  );
}
