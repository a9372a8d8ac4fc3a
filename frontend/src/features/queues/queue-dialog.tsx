import { useState } from "react";
import { api, type Schemas } from "@/api/client";
import { useCan } from "@/api/session";
import { mergePatch } from "@/lib/json";
import { FormDialog } from "@/ui/dialog";
import { DurationField, NumberField, TextField } from "@/ui/fields";
import { FieldGroup, FieldRow } from "@/ui/form";
import type { FormValues } from "@/ui/form-values";
import { RateFields, rateOf } from "@/ui/rate-fields";
import { toast } from "@/ui/toast";

/** Edits `queue`, or creates one. */
export function QueueDialog(props: { queue?: Schemas["QueueStats"]; onClose: () => void }) {
  // As it was on opening, so that saving does not undo what someone else has changed since.
  const [queue] = useState(props.queue);
  const isAdmin = useCan("admin");

  async function save(values: FormValues) {
    const settings = {
      maxParallel: values.number("maxParallel"),
      timeoutMs: values.duration("timeoutMs"),
      rate: rateOf(values, "rate"),
      ...(isAdmin && {
        template: values.text("template"),
        dir: values.text("dir"),
        output: values.text("output"),
      }),
    };
    if (!queue) {
      const { name } = await api.post("/queues", {
        body: { name: values.raw("name").trim(), ...settings },
      });
      return toast.success(`Created ${name}`);
    }
    const before = Object.fromEntries(Object.entries(queue).filter(([key]) => key in settings));
    await api.patch("/queues/{queue}", {
      path: { queue: queue.name },
      body: mergePatch(before, settings),
    });
    toast.success(`Saved ${queue.name}`);
  }

  return (
    <FormDialog
      title={queue ? `Edit ${queue.name}` : "New queue"}
      submit={queue ? "Save" : "Create queue"}
      onSubmit={save}
      onClose={props.onClose}
    >
      {!queue && <TextField name="name" label="Name" required />}
      <FieldRow>
        <NumberField
          name="maxParallel"
          label="Runs at once"
          placeholder="No limit"
          hint="Across all workers."
          defaultValue={queue?.maxParallel}
        />
        <DurationField
          name="timeoutMs"
          label="Timeout"
          hint="For jobs that set none."
          defaultMs={queue?.timeoutMs}
        />
      </FieldRow>
      <FieldRow>
        <RateFields name="rate" label="Rate limit" period="Period" rate={queue?.rate} />
      </FieldRow>
      {isAdmin && (
        <FieldGroup title="For commands">
          <TextField
            name="template"
            label="Template"
            mono
            placeholder="gzip {}"
            hint="With one, operators may send this queue arguments."
            defaultValue={queue?.template ?? ""}
          />
          <FieldRow>
            <TextField name="dir" label="Directory" mono defaultValue={queue?.dir ?? ""} />
            <TextField name="output" label="Output file" mono defaultValue={queue?.output ?? ""} />
          </FieldRow>
        </FieldGroup>
      )}
    </FormDialog>
  );
}
