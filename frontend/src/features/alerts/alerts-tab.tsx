import { Bell, Pause, Pencil, Play, Plus, Send, Trash2 } from "lucide-react";
import { useState } from "react";
import { api } from "@/api/client";
import { usePaged } from "@/api/queries";
import { exactDuration } from "@/lib/format";
import { useAction } from "@/ui/action";
import { Badge, Dot, StatusBadge } from "@/ui/badge";
import { Button } from "@/ui/button";
import { Confirm } from "@/ui/dialog";
import { Card } from "@/ui/layout";
import { Menu, MenuItem, MenuSeparator } from "@/ui/menu";
import { Empty, Loaded } from "@/ui/states";
import { type Column, Table } from "@/ui/table";
import { toast } from "@/ui/toast";
import { Incidents } from "./incidents";
import { CHANNELS, CONDITIONS, type Rule } from "./rule";
import { RuleDialog } from "./rule-dialog";
import { TestOutcome } from "./test-outcome";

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
  {
    header: "Actions",
    unlabelled: true,
    align: "right",
    cell: (rule) => <Actions rule={rule} />,
  },
];

export function AlertsTab() {
  const { query, paging } = usePaged("/alerts/rules");
  const [isAdding, setAdding] = useState(false);
  return (
    <div className="grid grid-cols-1 gap-4">
      <Card
        flush
        title="Rules"
        actions={
          <Button variant="primary" icon={Plus} onClick={() => setAdding(true)}>
            New rule
          </Button>
        }
      >
        <Loaded query={query}>
          {({ items }) => (
            <Table
              label="Rules"
              columns={COLUMNS}
              rows={items}
              rowId={(rule) => rule.name}
              paging={paging}
              empty={
                <Empty icon={Bell} title="No rules">
                  Hear of dead letters, missed deadlines, lost workers and slow queues by email,
                  Slack or webhook.
                </Empty>
              }
            />
          )}
        </Loaded>
        {isAdding && <RuleDialog onClose={() => setAdding(false)} />}
      </Card>
      <Incidents />
    </div>
  );
}

function Actions({ rule }: { rule: Rule }) {
  const [dialog, setDialog] = useState<"edit" | "remove">();
  const close = () => setDialog(undefined);
  const path = { rule: rule.name };
  const test = useAction(() => api.post("/alerts/rules/{rule}/test", { path }));
  const toggle = useAction(
    () => api.patch("/alerts/rules/{rule}", { path, body: { paused: !rule.paused } }),
    ({ name, paused }) => `${paused ? "Paused" : "Resumed"} ${name}`,
  );

  async function remove() {
    await api.delete("/alerts/rules/{rule}", { path });
    toast.success(`Removed ${rule.name}`);
  }

  return (
    <div className="flex items-center justify-end gap-1">
      <Button
        small
        icon={Send}
        aria-label={`Test ${rule.name}`}
        busy={test.isPending}
        onClick={() => test.mutate()}
      >
        Test
      </Button>
      <Menu label={`Actions for ${rule.name}`}>
        <MenuItem icon={Pencil} onSelect={() => setDialog("edit")}>
          Edit
        </MenuItem>
        <MenuItem icon={rule.paused ? Play : Pause} onSelect={() => toggle.mutate()}>
          {rule.paused ? "Resume" : "Pause"}
        </MenuItem>
        <MenuSeparator />
        <MenuItem icon={Trash2} danger onSelect={() => setDialog("remove")}>
          Remove
        </MenuItem>
      </Menu>
      {test.data && <TestOutcome rule={rule.name} test={test.data} onClose={test.reset} />}
      {dialog === "edit" && <RuleDialog rule={rule} onClose={close} />}
      {dialog === "remove" && (
        <Confirm
          title={`Remove ${rule.name}?`}
          confirm="Remove rule"
          onConfirm={remove}
          onClose={close}
        >
          Its incidents end, and its recipients hear of no new ones.
        </Confirm>
      )}
    </div>
  );
}
