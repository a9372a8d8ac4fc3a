import { Bell } from "lucide-react";
import { usePaged } from "@/api/queries";
import { ListCard } from "@/features/admin/list-card";
import { exactDuration } from "@/lib/format";
import { Badge, Dot, StatusBadge } from "@/ui/badge";
import { Empty } from "@/ui/states";
import { actionsColumn, type Column } from "@/ui/table";
import { Incidents } from "./incidents";
import { CHANNELS, CONDITIONS, type Rule } from "./rule";
import { RuleActions } from "./rule-actions";
import { RuleDialog } from "./rule-dialog";

const COLUMNS: Column<Rule>[] = [
  {
    header: "Name",
    cell: ({ name }) => <span className="font-medium">{name}</span>,
    className: "max-w-28 truncate sm:max-w-xs",
  },
  {
    header: "Status",
    cell: ({ firing, paused }) =>
      firing ? (
        <Badge tone="danger">
          <Dot tone="danger" />
          Firing
        </Badge>
      ) : (
        <StatusBadge status={paused ? "paused" : "active"} />
      ),
  },
  {
    header: "Watches for",
    from: "md",
    className: "max-w-xs truncate",
    cell: ({ condition, job, queue, afterMs }) => (
      <>
        {CONDITIONS[condition].label}{" "}
        <span className="text-muted">
          {[job && `of ${job}`, queue && `in ${queue}`, afterMs && `(${exactDuration(afterMs)})`]
            .filter(Boolean)
            .join(" ")}
        </span>
      </>
    ),
  },
  {
    header: "Recipients",
    from: "lg",
    className: "max-w-xs truncate",
    // A URL may be a credential, so it is shown only in the form.
    cell: ({ recipients }) =>
      recipients
        .map(({ channel, to }) => (channel === "email" ? to : CHANNELS[channel].label))
        .join(", "),
  },
  actionsColumn((rule) => <RuleActions rule={rule} />),
];

export function AlertsTab() {
  const list = usePaged("/alerts/rules");

  return (
    <div className="grid grid-cols-1 gap-4">
      <ListCard
        add="New rule"
        dialog={(close) => <RuleDialog onClose={close} />}
        list={list}
        label="Rules"
        columns={COLUMNS}
        rowId={(rule) => rule.name}
        empty={
          <Empty icon={Bell} title="No rules">
            Hear of dead letters, missed deadlines, lost workers and slow queues by email, Slack or
            webhook.
          </Empty>
        }
      />
      <Incidents />
    </div>
  );
}
