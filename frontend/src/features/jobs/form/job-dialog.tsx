import { useEffect, useRef, useState } from "react";
import { api, type Schemas } from "@/api/client";
import { useCan } from "@/api/session";
import { FormDialog } from "@/ui/dialog";
import { JsonField, SelectField, TextAreaField, TextField } from "@/ui/fields";
import { FieldRow } from "@/ui/form";
import { FormValues } from "@/ui/form-values";
import { toast } from "@/ui/toast";
import { type Job, PYTHON } from "../job";
import { definitionOf, patchOf } from "./definition";
import { CommandFields, HttpFields, PythonFields } from "./handler-fields";
import { PolicyFields } from "./policy-fields";

const KINDS = [
  { value: "http", label: "HTTP call", hint: "Sends the payload to a URL." },
  { value: "command", label: "Command", hint: "Runs a program on a worker's machine." },
  { value: PYTHON, label: "Python function", hint: "Calls a function of your app." },
  { value: "echo", label: "echo", hint: "Returns the payload." },
  { value: "log", label: "log", hint: "Logs the payload's message." },
  { value: "slow", label: "slow", hint: "Sleeps for the payload's ms." },
  { value: "fail", label: "fail", hint: "Fails with the payload's message." },
  { value: "noop", label: "noop", hint: "Does nothing." },
];

type Props = { job?: Job; onSaved?: (job: Job) => void; onClose: () => void };

/** Edits `job`, or creates one. */
export function JobDialog({ onSaved, onClose, ...props }: Props) {
  const [job] = useState(props.job);
  const storedKind = job?.handler.startsWith(PYTHON) ? PYTHON : job?.handler;
  const [kind, setKind] = useState(storedKind ?? "http");
  const sameKind = kind === storedKind ? job : undefined;
  const isAdmin = useCan("admin");

  const name = useRef<HTMLInputElement>(null);
  const opened = useRef<FormValues>(null);
  useEffect(() => {
    opened.current ??= new FormValues(new FormData(name.current?.form ?? undefined));
  }, []);

  async function save(values: FormValues) {
    const saved = await (job
      ? api.patch("/jobs/{job}", {
          path: { job: job.id },
          body: patchOf(job, opened.current as FormValues, values),
        })
      : api.post("/jobs", { body: definitionOf(values) as Schemas["JobDefinition"] }));
    toast.success(`${job ? "Saved" : "Created"} ${saved.name}`);
    onSaved?.(saved);
  }

  return (
    <FormDialog
      wide
      title={job ? `Edit ${job.name}` : "New job"}
      submit={job ? "Save" : "Create job"}
      onSubmit={save}
      onClose={onClose}
    >
      <FieldRow>
        <TextField ref={name} name="name" label="Name" required defaultValue={job?.name} />
        <SelectField
          name="kind"
          label="Handler"
          options={KINDS.filter(({ value }) => isAdmin || value !== "command")}
          hint={KINDS.find(({ value }) => value === kind)?.hint}
          value={kind}
          onChange={(event) => setKind(event.target.value)}
        />
        <TextField
          name="queue"
          label="Queue"
          placeholder="default"
          hint="Naming a new one creates it."
          defaultValue={job?.queue}
        />
      </FieldRow>
      <TextAreaField
        name="description"
        label="Description"
        rows={1}
        className="field-sizing-content"
        defaultValue={job?.description}
      />
      <JsonField
        name="payload"
        label="Payload"
        hint="JSON, for scheduled runs and others that bring none."
        defaultJson={job?.payload}
      />
      {kind === "http" && <HttpFields config={sameKind?.config ?? {}} />}
      {kind === "command" && <CommandFields config={sameKind?.config ?? {}} />}
      {kind === PYTHON && <PythonFields job={sameKind} />}
      <PolicyFields job={job} />
    </FormDialog>
  );
}
