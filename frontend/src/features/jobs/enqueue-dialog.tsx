import { useNavigate } from "@tanstack/react-router";
import { api } from "@/api/client";
import { FormDialog } from "@/ui/dialog";
import { CheckboxField, DurationField, JsonField, NumberField, TextField } from "@/ui/fields";
import { Fold } from "@/ui/fold";
import { FieldRow } from "@/ui/form";
import type { FormValues } from "@/ui/form-values";
import { hrefs } from "@/ui/links";
import { Notice } from "@/ui/states";
import { toast } from "@/ui/toast";
import { type Job, useRights } from "./job";

export function EnqueueDialog({ job, onClose }: { job: Job; onClose: () => void }) {
  const { canChange } = useRights(job);
  const navigate = useNavigate();

  async function enqueue(values: FormValues) {
    const run = await api.post("/jobs/{job}/runs", {
      path: { job: job.id },
      body: {
        payload: values.json("payload"),
        delayMs: values.duration("delayMs"),
        runAt: values.time("runAt"),
        priority: values.number("priority"),
        timeoutMs: values.duration("timeoutMs"),
        maxAttempts: values.number("maxAttempts"),
        expiresInMs: values.duration("expiresInMs"),
        uniqueKey: values.text("uniqueKey"),
        debounceMs: values.duration("debounceMs"),
        debounceKey: values.text("debounceKey"),
        queue: values.text("queue"),
        host: values.text("host"),
      },
    });
    toast.success(`Enqueued run ${run.id}`);
    if (values.checked("open")) await navigate({ to: hrefs.run(run.id) });
  }

  return (
    <FormDialog title={`Run ${job.name}`} submit="Enqueue" onSubmit={enqueue} onClose={onClose}>
      {job.status === "paused" && (
        <Notice tone="warn">The job is paused, so the run will wait.</Notice>
      )}
      <JsonField
        name="payload"
        label="Payload"
        hint="JSON. Left blank, the run gets the job's."
        defaultJson={job.payload}
      />
      <FieldRow>
        <DurationField name="delayMs" label="Delay" />
        <TextField name="runAt" label="Or at" type="datetime-local" hint="Your local time." />
      </FieldRow>
      <Fold title="For this run only">
        <FieldRow>
          <NumberField name="priority" label="Priority" />
          <NumberField name="maxAttempts" label="Attempts" />
          <DurationField name="timeoutMs" label="Timeout" />
        </FieldRow>
        <FieldRow>
          <TextField
            name="uniqueKey"
            label="Unique key"
            hint="An unfinished run with this key stands for the new one."
          />
          <DurationField name="expiresInMs" label="Expires after" />
        </FieldRow>
        <FieldRow>
          <DurationField
            name="debounceMs"
            label="Debounce"
            hint="Waits for this much quiet. The last payload wins."
          />
          <TextField name="debounceKey" label="Debounce key" hint="Each key waits by itself." />
        </FieldRow>
        {canChange && (
          <FieldRow>
            <TextField name="queue" label="Queue" placeholder={job.queue} />
            <TextField name="host" label="Host" placeholder={job.host ?? "Any"} />
          </FieldRow>
        )}
      </Fold>
      <CheckboxField name="open" label="Go to the run" />
    </FormDialog>
  );
}
