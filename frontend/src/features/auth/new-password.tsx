import { invalid } from "@/api/client";
import { TextField } from "@/ui/fields";
import type { FormValues } from "@/ui/form-values";

export function NewPasswordFields({ label }: { label: string }) {
  const shared = { type: "password", autoComplete: "new-password", required: true };
  return (
    <>
      <TextField
        {...shared}
        name="password"
        label={label}
        minLength={8}
        hint="At least 8 characters."
      />
      <TextField {...shared} name="repeated" label="Repeat it" />
    </>
  );
}

export function newPassword(values: FormValues): string {
  if (values.raw("password") !== values.raw("repeated"))
    throw invalid("repeated", "the passwords differ");
  return values.raw("password");
}
