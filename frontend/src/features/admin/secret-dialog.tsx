import { api, invalid } from "@/api/client";
import { FormDialog } from "@/ui/dialog";
import { TextAreaField, TextField } from "@/ui/fields";
import type { FormValues } from "@/ui/form-values";
import { toast } from "@/ui/toast";

/** The API replaces a secret of the same name, and the old value could not be had back. */
async function checkIsFree(name: string, cursor?: string) {
  const { items, nextCursor } = await api.get("/secrets", { query: { cursor, limit: 1000 } });
  if (items.some((secret) => secret.name === name))
    throw invalid("name", "is taken: replace that secret's value instead");
  if (nextCursor) await checkIsFree(name, nextCursor);
}

/** Replaces the value of `name`, or adds a secret. */
export function SecretDialog({ name: existing, onClose }: { name?: string; onClose: () => void }) {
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
