import { KeyRound, Shield, Trash2 } from "lucide-react";
import { api, type Schemas } from "@/api/client";
import { type Role, useMe } from "@/api/session";
import { NewPasswordFields, newPassword } from "@/features/auth/new-password";
import { ActionMenu } from "@/ui/action-menu";
import { Confirm, FormDialog } from "@/ui/dialog";
import { Notice } from "@/ui/states";
import { toast } from "@/ui/toast";
import { RoleField } from "./roles";

export function UserActions({ user: { id, email, role } }: { user: Schemas["User"] }) {
  const path = { user: id };
  const ownAccount = useMe().data?.id === id && (
    <Notice tone="warn">This is your own account.</Notice>
  );

  async function change(body: Schemas["UserChange"]) {
    await api.patch("/users/{user}", { path, body });
    toast.success(`Saved ${email}`);
  }

  const changeRole = (close: () => void) => (
    <FormDialog
      title={`Role of ${email}`}
      submit="Save"
      onSubmit={(values) => change({ role: values.raw("role") as Role })}
      onClose={close}
    >
      <RoleField initial={role} />
      {ownAccount}
    </FormDialog>
  );
  const resetPassword = (close: () => void) => (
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
  );
  const remove = (close: () => void) => (
    <Confirm
      title={`Remove ${email}?`}
      confirm="Remove user"
      onConfirm={() => api.delete("/users/{user}", { path })}
      done={`Removed ${email}`}
      onClose={close}
    >
      <div className="grid gap-4">
        Their sessions end at once. Their jobs and runs are kept.
        {ownAccount}
      </div>
    </Confirm>
  );
  return (
    <ActionMenu
      of={email}
      actions={[
        { label: "Change role", icon: Shield, dialog: changeRole },
        { label: "Reset password", icon: KeyRound, dialog: resetPassword },
        { label: "Remove", icon: Trash2, danger: true, dialog: remove },
      ]}
    />
  );
}
