import { KeyRound, Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, invalid, type Schemas } from "@/api/client";
import { usePaged } from "@/api/queries";
import { Button, CopyButton } from "@/ui/button";
import { Confirm, FormDialog } from "@/ui/dialog";
import { TextAreaField, TextField } from "@/ui/fields";
import type { FormValues } from "@/ui/form-values";
import { Card } from "@/ui/layout";
import { Menu, MenuItem, MenuSeparator } from "@/ui/menu";
import { Empty, Loaded } from "@/ui/states";
import { type Column, Table } from "@/ui/table";
import { toast } from "@/ui/toast";
import { Time } from "@/ui/values";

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
  {
    header: "Actions",
    unlabelled: true,
    align: "right",
    cell: ({ name }) => <Actions name={name} />,
  },
];

export function SecretsTab() {
  const { query, paging } = usePaged("/secrets");
  const [isAdding, setAdding] = useState(false);
  return (
    <Card
      flush
      title="Secrets"
      actions={
        <Button variant="primary" icon={Plus} onClick={() => setAdding(true)}>
          New secret
        </Button>
      }
    >
      <Loaded query={query}>
        {({ items }) => (
          <Table
            label="Secrets"
            columns={COLUMNS}
            rows={items}
            rowId={(secret) => secret.name}
            paging={paging}
            empty={
              <Empty icon={KeyRound} title="No secrets">
                Store a token here, and write {reference("name")} in an HTTP job's headers or a
                command's environment.
              </Empty>
            }
          />
        )}
      </Loaded>
      {isAdding && <SecretDialog onClose={() => setAdding(false)} />}
    </Card>
  );
}

/** The API replaces a secret of the same name, and the old value could not be had back. */
async function checkIsFree(name: string, cursor?: string) {
  const { items, nextCursor } = await api.get("/secrets", { query: { cursor, limit: 1000 } });
  if (items.some((secret) => secret.name === name))
    throw invalid("name", "is taken: replace that secret's value instead");
  if (nextCursor) await checkIsFree(name, nextCursor);
}

/** Replaces the value of `name`, or adds a secret. */
function SecretDialog({ name: existing, onClose }: { name?: string; onClose: () => void }) {
  async function save(values: FormValues) {
    const name = existing ?? values.raw("name").trim();
    // Such a name would change the request's path, so the server could not say what is wrong.
    if (/^\.*$|\//.test(name)) throw invalid("name", "use letters, digits and _ . -");
    if (!existing) await checkIsFree(name);
    // A pasted line often brings its line break along.
    const value = values.raw("value").replace(/\n$/, "");
    await api.put("/secrets/{name}", { path: { name }, body: { value } });
    toast.success(`Saved ${name}`);
  }
  return (
    <FormDialog
      title={existing ? `Replace ${existing}` : "New secret"}
      submit="Save secret"
      onSubmit={save}
      onClose={onClose}
    >
      {!existing && <TextField name="name" label="Name" mono required />}
      <TextAreaField
        name="value"
        label="Value"
        hint="Stored encrypted, and never shown again."
        className="font-mono"
        autoComplete="off"
        autoCapitalize="off"
        spellCheck={false}
        required
      />
    </FormDialog>
  );
}

function Actions({ name }: { name: string }) {
  const [dialog, setDialog] = useState<"replace" | "remove">();
  const close = () => setDialog(undefined);

  async function remove() {
    await api.delete("/secrets/{name}", { path: { name } });
    toast.success(`Removed ${name}`);
  }

  return (
    <>
      <Menu label={`Actions for ${name}`}>
        <MenuItem icon={Pencil} onSelect={() => setDialog("replace")}>
          Replace value
        </MenuItem>
        <MenuSeparator />
        <MenuItem icon={Trash2} danger onSelect={() => setDialog("remove")}>
          Remove
        </MenuItem>
      </Menu>
      {dialog === "replace" && <SecretDialog name={name} onClose={close} />}
      {dialog === "remove" && (
        <Confirm
          title={`Remove ${name}?`}
          confirm="Remove secret"
          onConfirm={remove}
          onClose={close}
        >
          Its value cannot be had back.
        </Confirm>
      )}
    </>
  );
}
