import { Ban, KeyRound } from "lucide-react";
import { api, type Schemas } from "@/api/client";
import { usePaged } from "@/api/queries";
import { sentence } from "@/lib/format";
import { ActionMenu } from "@/ui/action-menu";
import { Badge } from "@/ui/badge";
import { Confirm } from "@/ui/dialog";
import { Empty } from "@/ui/states";
import { actionsColumn, type Column } from "@/ui/table";
import { Time } from "@/ui/values";
import { KeyDialog } from "./key-dialog";
import { ListCard } from "./list-card";
import { RoleBadge } from "./roles";

type Key = Schemas["ApiKey"];

const TONES = { active: "ok", expired: "warn", revoked: "muted" } as const;

const timeOrNever = (at: string | null) =>
  at ? <Time at={at} relative /> : <span className="text-muted">Never</span>;

function reach({ jobs }: Key) {
  if (!jobs?.length) return <span className="text-muted">{jobs ? "None left" : "All"}</span>;
  return <span title={jobs.join(", ")}>{jobs.join(", ")}</span>;
}

const COLUMNS: Column<Key>[] = [
  {
    header: "Name",
    cell: ({ name }) => <span className="font-medium">{name}</span>,
    className: "max-w-28 truncate sm:max-w-64",
  },
  {
    header: "Token",
    from: "lg",
    cell: ({ hint }) => <span className="font-mono text-muted text-xs">{hint}…</span>,
  },
  { header: "Role", cell: ({ role }) => <RoleBadge of={role} /> },
  { header: "Jobs", from: "md", cell: reach, className: "max-w-56 truncate" },
  {
    header: "Status",
    cell: ({ status }) => <Badge tone={TONES[status]}>{sentence(status)}</Badge>,
  },
  { header: "Last used", from: "sm", cell: ({ lastUsedAt }) => timeOrNever(lastUsedAt) },
  { header: "Expires", from: "lg", cell: ({ expiresAt }) => timeOrNever(expiresAt) },
  {
    header: "Created by",
    from: "xl",
    cell: (key) => key.createdBy,
    className: "max-w-48 truncate",
  },
  actionsColumn(({ id, name, status }) => status !== "revoked" && <Actions id={id} name={name} />),
];

export function KeysTab() {
  const list = usePaged("/keys");

  return (
    <ListCard
      title="API keys"
      add="New key"
      dialog={(close) => <KeyDialog onClose={close} />}
      list={list}
      label="Keys"
      columns={COLUMNS}
      rowId={(key) => key.id}
      empty={
        <Empty icon={KeyRound} title="No keys">
          Give each program a key of its own, limited to the jobs that it needs.
        </Empty>
      }
    />
  );
}

function Actions({ id, name }: { id: string; name: string }) {
  const revoke = (close: () => void) => (
    <Confirm
      title={`Revoke ${name}?`}
      confirm="Revoke key"
      onConfirm={() => api.delete("/keys/{key}", { path: { key: id } })}
      done={`Revoked ${name}`}
      onClose={close}
    >
      Programs that use it are refused at once. This cannot be undone.
    </Confirm>
  );
  return (
    <ActionMenu
      of={name}
      actions={[{ label: "Revoke", icon: Ban, danger: true, dialog: revoke }]}
    />
  );
}
