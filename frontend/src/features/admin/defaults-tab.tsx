import { api, type Schemas } from "@/api/client";
import { useApi } from "@/api/queries";
import { CALLBACKS } from "@/features/jobs/form/definition";
import { RetentionFields, retentionOf } from "@/features/jobs/form/retention";
import { RetryFields, retryOf } from "@/features/jobs/form/retry";
import { mergePatch } from "@/lib/json";
import { DurationField, NumberField, TextField } from "@/ui/fields";
import { FieldGroup, FieldRow, Form } from "@/ui/form";
import type { FormValues } from "@/ui/form-values";
import { Card } from "@/ui/layout";
import { Loaded } from "@/ui/states";
import { toast } from "@/ui/toast";

type Defaults = Schemas["Defaults"];

const EVENTS = Object.keys(CALLBACKS) as (keyof typeof CALLBACKS)[];

type Callback = NonNullable<Defaults["callbacks"]>["onSuccess"];

const urlOf = (callback: Callback) => (typeof callback === "string" ? callback : callback?.url);

function read(values: FormValues, before: Defaults) {
  const callbacks = EVENTS.flatMap((event) => {
    const [url, old] = [values.text(`callbacks.${event}`), before.callbacks?.[event]];
    // One that was given headers or a signing secret keeps them.
    return url ? [[event, old && typeof old === "object" ? { ...old, url } : url]] : [];
  });
  return {
    priority: values.number("priority"),
    timeoutMs: values.duration("timeoutMs"),
    retry: retryOf(values),
    retention: retentionOf(values),
    callbacks: callbacks.length ? Object.fromEntries(callbacks) : undefined,
  };
}

export function DefaultsTab() {
  return (
    <Card title="Stored defaults" className="max-w-3xl">
      <Loaded query={useApi("/config")}>
        {/* Filled in afresh when they change, so that the form never shows what no longer holds. */}
        {(defaults) => <DefaultsForm key={JSON.stringify(defaults)} defaults={defaults} />}
      </Loaded>
    </Card>
  );
}

function DefaultsForm({ defaults }: { defaults: Defaults }) {
  const { priority, timeoutMs, retry, retention, callbacks } = defaults;

  async function save(values: FormValues) {
    await api.patch("/config", { body: mergePatch(defaults, read(values, defaults)) });
    toast.success("Saved the defaults");
  }

  return (
    <Form submit="Save defaults" onSubmit={save}>
      <p className="text-muted">
        Every job inherits these, unless it or its queue sets its own. A blank field leaves the
        built-in value.
      </p>
      <FieldRow>
        <NumberField
          name="priority"
          label="Priority"
          placeholder="0"
          hint="From -100 to 100, higher first."
          defaultValue={priority}
        />
        <DurationField
          name="timeoutMs"
          label="Timeout"
          placeholder="1h"
          hint="Built in: 30s for HTTP, none for commands."
          defaultMs={timeoutMs}
        />
      </FieldRow>
      <FieldGroup title="Retries">
        <RetryFields retry={retry} />
      </FieldGroup>
      <FieldGroup title="Retention">
        <RetentionFields retention={retention} />
      </FieldGroup>
      <FieldGroup title="Callbacks">
        {EVENTS.map((event) => (
          <TextField
            key={event}
            name={`callbacks.${event}`}
            label={CALLBACKS[event]}
            placeholder="https://"
            mono
            defaultValue={urlOf(callbacks?.[event])}
          />
        ))}
      </FieldGroup>
    </Form>
  );
}
