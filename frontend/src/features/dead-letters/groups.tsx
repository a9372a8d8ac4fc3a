import { Play } from "lucide-react";
import { useState } from "react";
import type { Schemas } from "@/api/client";
import { usePaged } from "@/api/queries";
import { plural } from "@/lib/format";
import { Badge } from "@/ui/badge";
import { Button } from "@/ui/button";
import { Can } from "@/ui/can";
import { Card } from "@/ui/layout";
import { JobLink, PageLink, RunLink } from "@/ui/links";
import { Loaded } from "@/ui/states";
import { type Column, Table } from "@/ui/table";
import { Count, Time } from "@/ui/values";
import { type Filter, NoLetters } from "./letters";
import { ReplayDialog } from "./replay-dialog";

export type Group = Schemas["DeadLetterGroup"];

export function ReplayButton({ group, small }: { group: Group; small?: boolean }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <Can as="operator">
      <Button
        small={small}
        icon={Play}
        aria-label={`Replay ${plural(group.count, "run")} of ${group.job}`}
        onClick={() => setOpen(true)}
      >
        Replay
      </Button>
      {isOpen && <ReplayDialog group={group} onClose={() => setOpen(false)} />}
    </Can>
  );
}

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
  {
    header: "Actions",
    unlabelled: true,
    className: "w-0",
    cell: (group) => <ReplayButton group={group} small />,
  },
];

export function Groups({ filter }: { filter: Filter }) {
  const { query, paging } = usePaged("/dlq/groups", { query: { ...filter, limit: 25 } });
  return (
    <Card flush>
      <Loaded query={query}>
        {({ items }) => (
          <Table
            label="Groups"
            columns={COLUMNS}
            rows={items}
            rowId={(group) => group.id}
            paging={paging}
            empty={<NoLetters filter={filter} />}
          />
        )}
      </Loaded>
    </Card>
  );
}
