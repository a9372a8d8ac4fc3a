import { useState } from "react";
import { api, type Schemas } from "@/api/client";
import type { Role } from "@/api/session";
import { Button } from "@/ui/button";
import { CodeBlock } from "@/ui/code";
import { Dialog } from "@/ui/dialog";
import { DurationField, TextAreaField, TextField } from "@/ui/fields";
import { Form } from "@/ui/form";
import type { FormValues } from "@/ui/form-values";
import { Notice } from "@/ui/states";
import { RoleField } from "./roles";

/** Asks for a new key, and then shows its token. */
export function KeyDialog({ onClose }: { onClose: () => void }) {
  const [issued, setIssued] = useState<Schemas["IssuedKey"]>();

  async function create(values: FormValues) {
    const lifetime = values.duration("expiresAt");
    const body = {
      name: values.raw("name").trim(),
      role: values.raw("role") as Role,
      jobs: values.text("jobs")?.split(/\s*\n\s*/),
      expiresAt: lifetime === undefined ? undefined : new Date(Date.now() + lifetime).toISOString(),
    };
    setIssued(await api.post("/keys", { body }));
  }

  if (issued)
    return (
      <Dialog key="token" title={`The token of ${issued.name}`} onClose={onClose}>
        <div className="grid gap-4">
          <Notice tone="warn">Copy it now. It cannot be shown again.</Notice>
          <CodeBlock label="the token" text={issued.token} />
          <p className="text-muted">
            Send it as a bearer token, or set TASKFLOW_TOKEN to it for the CLI and the client.
          </p>
          <div className="flex justify-end">
            <Button variant="primary" onClick={onClose}>
              Done
            </Button>
          </div>
        </div>
      </Dialog>
    );
  return (
    <Dialog title="New key" onClose={onClose}>
      <Form submit="Create key" onSubmit={create} onCancel={onClose}>
        <TextField name="name" label="Name" hint="The audit log shows it." mono required />
        <RoleField initial="viewer" />
        <TextAreaField
          name="jobs"
          label="Limit to jobs"
          hint="A name on each line. The key then reaches only these and their runs."
          placeholder="All jobs"
          className="font-mono"
          autoCapitalize="off"
          spellCheck={false}
        />
        <DurationField
          name="expiresAt"
          label="Expires after"
          hint="Such as 90d."
          placeholder="Never"
        />
      </Form>
    </Dialog>
  );
}
