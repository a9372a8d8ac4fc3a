import { Users } from "lucide-react";
import { api, type Schemas } from "@/api/client";
import { usePaged } from "@/api/queries";
import type { Role } from "@/api/session";
import { NewPasswordFields, newPassword } from "@/features/auth/new-password";
import { FormDialog } from "@/ui/dialog";
import { TextField } from "@/ui/fields";
import type { FormValues } from "@/ui/form-values";
import { Empty } from "@/ui/states";
import { actionsColumn, type Column } from "@/ui/table";
import { toast } from "@/ui/toast";
import { Time } from "@/ui/values";
import { ListCard } from "./list-card";
import { RoleBadge, RoleField } from "./roles";
import { UserActions } from "./user-actions";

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
  actionsColumn((user) => <UserActions user={user} />),
];

async function add(values: FormValues) {
  const role = values.raw("role") as Role;
  const { email } = await api.post("/users", {
    body: { email: values.raw("email"), password: newPassword(values), role },
  });
  toast.success(`Added ${email}`);
}

export function UsersTab() {
  const list = usePaged("/users");

  return (
    <ListCard
      title="Users and roles"
      add="New user"
      dialog={(close) => <NewUserDialog onClose={close} />}
      list={list}
      label="Users"
      columns={COLUMNS}
      rowId={(user) => user.id}
      empty={<Empty icon={Users} title="No users" />}
    />
  );
}

function NewUserDialog({ onClose }: { onClose: () => void }) {
  return (
    <FormDialog title="New user" submit="Add user" onSubmit={add} onClose={onClose}>
      <TextField name="email" label="Email" inputMode="email" required />
      <RoleField initial="viewer" />
      <NewPasswordFields label="Password" />
    </FormDialog>
  );
}
