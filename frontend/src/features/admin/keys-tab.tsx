import { Ban, KeyRound, Plus } from "lucide-react";
import { useState } from "react";
import { api, type Schemas } from "@/api/client";
import { usePaged } from "@/api/queries";
import { sentence } from "@/lib/format";
import { Badge } from "@/ui/badge";
import { Button } from "@/ui/button";
import { Confirm } from "@/ui/dialog";
import { Card } from "@/ui/layout";
import { Menu, MenuItem } from "@/ui/menu";
import { Empty, Loaded } from "@/ui/states";
import { type Column, Table } from "@/ui/table";
import { toast } from "@/ui/toast";
import { Time } from "@/ui/values";
import { KeyDialog } from "./key-dialog";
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
  {
    header: "Actions",
    unlabelled: true,
    align: "right",
    cell: ({ id, name, status }) => status !== "revoked" && <Actions id={id} name={name} />,
  },
];

export function KeysTab() {
  const { query, paging } = usePaged("/keys");
  const [isAdding, setAdding] = useState(false);
  return (
    <Card
      flush
      title="API keys"
      actions={
        <Button variant="primary" icon={Plus} onClick={() => setAdding(true)}>
          New key
        </Button>
      }
    >
      <Loaded query={query}>
        {({ items }) => (
          <Table
            label="Keys"
            columns={COLUMNS}
            rows={items}
            rowId={(key) => key.id}
            paging={paging}
            empty={
              <Empty icon={KeyRound} title="No keys">
                Give each program a key of its own, limited to the jobs that it needs.
              </Empty>
            }
          />
        )}
      </Loaded>
      {isAdding && <KeyDialog onClose={() => setAdding(false)} />}
    </Card>
  );
}

function Actions({ id, name }: { id: string; name: string }) {
  const [isAsking, setAsking] = useState(false);

  async function revoke() {
    await api.delete("/keys/{key}", { path: { key: id } });
    toast.success(`Revoked ${name}`);
  }

  return (
    <>
      <Menu label={`Actions for ${name}`}>
        <MenuItem icon={Ban} danger onSelect={() => setAsking(true)}>
          Revoke
        </MenuItem>
      </Menu>
      {isAsking && (
        <Confirm
          title={`Revoke ${name}?`}
          confirm="Revoke key"
          onConfirm={revoke}
          onClose={() => setAsking(false)}
        >
          Programs that use it are refused at once. This cannot be undone.
        </Confirm>
      )}
    </>
  );
}
