import { BellOff } from "lucide-react";
import { useState } from "react";
import type { Schemas } from "@/api/client";
import { usePaged } from "@/api/queries";
import { formatCount } from "@/lib/format";
import { Select } from "@/ui/fields";
import { Card } from "@/ui/layout";
import { hrefs, PageLink } from "@/ui/links";
import { Empty } from "@/ui/states";
import { type Column, PagedTable } from "@/ui/table";
import { Time } from "@/ui/values";
import { CONDITIONS } from "./rule";

type Incident = Schemas["Incident"];
type Status = "firing" | "resolved";

function pageOf({ condition, key }: Incident) {
  if (condition === "queue_wait") return "/queues";
  return condition === "lost_worker" ? hrefs.worker(key) : hrefs.job(key);
}

const COLUMNS: Column<Incident>[] = [
  {
    header: "Subject",
    className: "max-w-28 truncate sm:max-w-48",
    cell: (incident) => <PageLink to={pageOf(incident)}>{incident.subject}</PageLink>,
  },
  {
    header: "Trouble",
    cell: ({ condition, count }) =>
      CONDITIONS[condition].label + (count ? `: ${formatCount(count)}` : ""),
  },
  {
    header: "Latest",
    from: "lg",
    className: "w-full max-w-0 truncate",
    cell: ({ detail }) => <span title={detail}>{detail}</span>,
  },
  { header: "Rule", from: "md", className: "max-w-48 truncate", cell: ({ rule }) => rule },
  { header: "Started", cell: ({ startedAt }) => <Time at={startedAt} relative /> },
];
const ENDED: Column<Incident> = {
  header: "Ended",
  from: "sm",
  cell: ({ resolvedAt }) => <Time at={resolvedAt} relative />,
};

export function Incidents() {
  const [status, setStatus] = useState<Status>("firing");
  const list = usePaged("/alerts", { query: { status, limit: 50 } });
  const isFiring = status === "firing";
  return (
    <Card
      flush
      title="Incidents"
      actions={
        <Select
          aria-label="Status"
          options={[
            { value: "firing", label: "Firing" },
            { value: "resolved", label: "Resolved" },
          ]}
          value={status}
          onChange={({ target }) => setStatus(target.value as Status)}
        />
      }
    >
      <PagedTable
        list={list}
        label="Incidents"
        columns={isFiring ? COLUMNS : [...COLUMNS, ENDED]}
        rowId={(incident) => incident.id}
        empty={<Empty icon={BellOff} title={isFiring ? "Nothing is firing" : "None has ended"} />}
      />
    </Card>
  );
}
