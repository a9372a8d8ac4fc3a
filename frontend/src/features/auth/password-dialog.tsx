import { api } from "@/api/client";
import { token } from "@/api/token";
import { FormDialog } from "@/ui/dialog";
import { TextField } from "@/ui/fields";
import type { FormValues } from "@/ui/form-values";
import { toast } from "@/ui/toast";
import { NewPasswordFields, newPassword } from "./new-password";

async function change(values: FormValues) {
  const body = { currentPassword: values.raw("currentPassword"), password: newPassword(values) };
  token.set((await api.post("/me/password", { body })).token);
  toast.success("Password changed. Your other sessions have ended.");
}

export function PasswordDialog({ onClose }: { onClose: () => void }) {
  return (
    <FormDialog
      title="Change password"
      submit="Change password"
      onSubmit={change}
      onClose={onClose}
    >
      <TextField
        name="currentPassword"
        label="Current password"
        type="password"
        autoComplete="current-password"
        required
      />
      <NewPasswordFields label="New password" />
    </FormDialog>
  );
}
