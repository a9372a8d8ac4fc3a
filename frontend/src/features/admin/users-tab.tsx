import { KeyRound, Plus, Shield, Trash2, Users } from "lucide-react";
import { useState } from "react";
import { api, type Schemas } from "@/api/client";
import { usePaged } from "@/api/queries";
import { type Role, useMe } from "@/api/session";
import { NewPasswordFields, newPassword } from "@/features/auth/new-password";
import { Button } from "@/ui/button";
import { Confirm, FormDialog } from "@/ui/dialog";
import { TextField } from "@/ui/fields";
import type { FormValues } from "@/ui/form-values";
import { Card } from "@/ui/layout";
import { Menu, MenuItem, MenuSeparator } from "@/ui/menu";
import { Empty, Loaded, Notice } from "@/ui/states";
import { type Column, Table } from "@/ui/table";
import { toast } from "@/ui/toast";
import { Time } from "@/ui/values";
import { RoleBadge, RoleField } from "./roles";

type User = Schemas["User"];

const COLUMNS: Column<User>[] = [
  {
    header: "Email",
    cell: ({ email }) => <span className="font-medium">{email}</span>,
    className: "max-w-48 truncate sm:max-w-md",
  },
  {
    header: "Role",
    cell: ({ role }) => <RoleBadge of={role} />,
  },
  { header: "Added", from: "sm", cell: ({ createdAt }) => <Time at={createdAt} /> },
  { header: "Actions", unlabelled: true, align: "right", cell: (user) => <Actions user={user} /> },
];

async function add(values: FormValues) {
  const role = values.raw("role") as Role;
  const { email } = await api.post("/users", {
    body: { email: values.raw("email"), password: newPassword(values), role },
  });
  toast.success(`Added ${email}`);
}

export function UsersTab() {
  const { query, paging } = usePaged("/users");
  const [isAdding, setAdding] = useState(false);
  return (
    <Card
      flush
      title="Users and roles"
      actions={
        <Button variant="primary" icon={Plus} onClick={() => setAdding(true)}>
          New user
        </Button>
      }
    >
      <Loaded query={query}>
        {({ items }) => (
          <Table
            label="Users"
            columns={COLUMNS}
            rows={items}
            rowId={(user) => user.id}
            paging={paging}
            empty={<Empty icon={Users} title="No users" />}
          />
        )}
      </Loaded>
      {isAdding && (
        <FormDialog
          title="New user"
          submit="Add user"
          onSubmit={add}
          onClose={() => setAdding(false)}
        >
          <TextField name="email" label="Email" inputMode="email" required />
          <RoleField initial="viewer" />
          <NewPasswordFields label="Password" />
        </FormDialog>
      )}
    </Card>
  );
}

function Actions({ user }: { user: User }) {
  const { email } = user;
  const path = { user: user.id };
  const [dialog, setDialog] = useState<"role" | "password" | "remove">();
  const close = () => setDialog(undefined);
  const ownAccount = useMe().data?.id === user.id && (
    <Notice tone="warn">This is your own account.</Notice>
  );

  async function change(body: Schemas["UserChange"]) {
    await api.patch("/users/{user}", { path, body });
    toast.success(`Saved ${email}`);
  }

  async function remove() {
    await api.delete("/users/{user}", { path });
    toast.success(`Removed ${email}`);
  }

  return (
    <>
      <Menu label={`Actions for ${email}`}>
        <MenuItem icon={Shield} onSelect={() => setDialog("role")}>
          Change role
        </MenuItem>
        <MenuItem icon={KeyRound} onSelect={() => setDialog("password")}>
          Reset password
        </MenuItem>
        <MenuSeparator />
        <MenuItem icon={Trash2} danger onSelect={() => setDialog("remove")}>
          Remove
        </MenuItem>
      </Menu>
      {dialog === "role" && (
        <FormDialog
          title={`Role of ${email}`}
          submit="Save"
          onSubmit={(values) => change({ role: values.raw("role") as Role })}
          onClose={close}
        >
          <RoleField initial={user.role} />
          {ownAccount}
        </FormDialog>
      )}
      {dialog === "password" && (
        <FormDialog
          title={`Reset the password of ${email}`}
          submit="Reset password"
          onSubmit={(values) => change({ password: newPassword(values) })}
          onClose={close}
        >
          <p className="text-muted">Every session of this user ends.</p>
          <NewPasswordFields label="New password" />
          {ownAccount}
        </FormDialog>
      )}
      {dialog === "remove" && (
        <Confirm
          title={`Remove ${email}?`}
          confirm="Remove user"
          onConfirm={remove}
          onClose={close}
        >
          <div className="grid gap-4">
            Their sessions end at once. Their jobs and runs are kept.
            {ownAccount}
          </div>
        </Confirm>
      )}
    </>
  );
}
