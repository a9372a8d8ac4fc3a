import { KeyRound, Pencil, Trash2 } from "lucide-react";
import { api, type Schemas } from "@/api/client";
import { usePaged } from "@/api/queries";
import { ActionMenu } from "@/ui/action-menu";
import { CopyButton } from "@/ui/button";
import { Confirm } from "@/ui/dialog";
import { Empty } from "@/ui/states";
import { actionsColumn, type Column } from "@/ui/table";
import { Time } from "@/ui/values";
import { ListCard } from "./list-card";
import { SecretDialog } from "./secret-dialog";

const reference = (name: string) => `\${secret:${name}}`;

const COLUMNS: Column<Schemas["Secret"]>[] = [
  {
    header: "Name",
    cell: ({ name }) => <span className="font-medium">{name}</span>,
    className: "max-w-48 truncate sm:max-w-md",
  },
  {
    header: "Reference",
    from: "md",
    cell: ({ name }) => (
      <span className="flex items-center gap-1 font-mono text-muted text-xs">
        {reference(name)}
        <CopyButton text={reference(name)} label={`Copy the reference to ${name}`} />
      </span>
    ),
  },
  { header: "Set", cell: ({ updatedAt }) => <Time at={updatedAt} relative /> },
  actionsColumn(({ name }) => <Actions name={name} />),
];

export function SecretsTab() {
  const list = usePaged("/secrets");

  return (
    <ListCard
      add="New secret"
      dialog={(close) => <SecretDialog onClose={close} />}
      list={list}
      label="Secrets"
      columns={COLUMNS}
      rowId={(secret) => secret.name}
      empty={
        <Empty icon={KeyRound} title="No secrets">
          Store a token here, and write {reference("name")} in an HTTP job's headers or a command's
          environment.
        </Empty>
      }
    />
  );
}

function Actions({ name }: { name: string }) {
  const replace = (close: () => void) => <SecretDialog name={name} onClose={close} />;
  const remove = (close: () => void) => (
    <Confirm
      title={`Remove ${name}?`}
      confirm="Remove secret"
      onConfirm={() => api.delete("/secrets/{name}", { path: { name } })}
      done={`Removed ${name}`}
      onClose={close}
    >
      Its value cannot be had back.
    </Confirm>
  );
  return (
    <ActionMenu
      of={name}
      actions={[
        { label: "Replace value", icon: Pencil, dialog: replace },
        { label: "Remove", icon: Trash2, danger: true, dialog: remove },
      ]}
    />
  );
}
