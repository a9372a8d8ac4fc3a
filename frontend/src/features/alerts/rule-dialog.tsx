import { Plus, X } from "lucide-react";
import { useState } from "react";
import { api } from "@/api/client";
import { Button, IconButton } from "@/ui/button";
import { FormDialog } from "@/ui/dialog";
import { DurationField, optionsOf, SelectField, TextField } from "@/ui/fields";
import { FieldGroup, FieldRow } from "@/ui/form";
import type { FormValues } from "@/ui/form-values";
import { KeyValueField, useRows } from "@/ui/rows";
import { toast } from "@/ui/toast";
import { CHANNELS, CONDITIONS, type Recipient, type Rule } from "./rule";

const BLANK: Recipient = { channel: "email", to: "" };
const URL_HINT = `A URL, or \${secret:NAME} to keep it encrypted.`;

const recipientAt = (values: FormValues, at: string): Recipient => ({
  channel: values.raw(`${at}.channel`) as Recipient["channel"],
  to: values.raw(`${at}.to`).trim(),
  headers: values.pairs(`${at}.headers`),
  signingSecret: values.text(`${at}.signingSecret`),
});

/** Edits `rule`, or adds one. */
export function RuleDialog({ rule, onClose }: { rule?: Rule; onClose: () => void }) {
  const [condition, setCondition] = useState(rule?.condition ?? "dead_letters");
  const { rows, add, remove } = useRows(rule?.recipients ?? [BLANK], BLANK);
  const about = CONDITIONS[condition];

  async function save(values: FormValues) {
    const body = {
      name: rule?.name ?? values.raw("name").trim(),
      condition,
      job: values.text("job") ?? null,
      queue: values.text("queue") ?? null,
      afterMs: values.duration("afterMs") ?? null,
      quietMs: values.duration("quietMs") ?? null,
      recipients: rows.map((_, index) => recipientAt(values, `recipients[${index}]`)),
    };
    await (rule
      ? api.patch("/alerts/rules/{rule}", { path: { rule: rule.name }, body })
      : api.post("/alerts/rules", { body }));
    toast.success(`Saved ${body.name}`);
  }

  return (
    <FormDialog
      wide
      title={rule ? `Edit ${rule.name}` : "New rule"}
      submit="Save rule"
      onSubmit={save}
      onClose={onClose}
    >
      <FieldRow>
        {!rule && <TextField name="name" label="Name" required />}
        <SelectField
          name="condition"
          label="Watch for"
          options={optionsOf(CONDITIONS)}
          value={condition}
          onChange={({ target }) => setCondition(target.value as Rule["condition"])}
        />
      </FieldRow>
      <FieldRow>
        {about.job && (
          <TextField name="job" label="Job" placeholder="Any" defaultValue={rule?.job ?? ""} />
        )}
        {about.queue && (
          <TextField
            name="queue"
            label="Queue"
            placeholder="Any"
            defaultValue={rule?.queue ?? ""}
          />
        )}
        {about.after && (
          <DurationField name="afterMs" label={about.after} defaultMs={rule?.afterMs} required />
        )}
        <DurationField
          name="quietMs"
          label="Quiet period"
          hint="This long without trouble ends an incident."
          placeholder={about.quiet ?? "None"}
          defaultMs={rule?.quietMs}
        />
      </FieldRow>
      <FieldGroup title="Recipients">
        {rows.map(({ id, value }, index) => (
          <div key={id} className="flex items-start gap-1.5">
            <RecipientFields index={index} recipient={value} />
            {rows.length > 1 && (
              <IconButton
                icon={X}
                label={`Remove recipient ${index + 1}`}
                className="mt-6.5"
                onClick={() => remove(id)}
              />
            )}
          </div>
        ))}
        <Button small icon={Plus} className="justify-self-start" onClick={add}>
          Add recipient
        </Button>
      </FieldGroup>
    </FormDialog>
  );
}

function RecipientFields({ index, recipient }: { index: number; recipient: Recipient }) {
  const [channel, setChannel] = useState(recipient.channel);
  const at = `recipients[${index}]`;
  return (
    <fieldset
      aria-label={`Recipient ${index + 1}`}
      className="grid min-w-0 grow gap-x-4 gap-y-2 sm:grid-cols-[8rem_1fr]"
    >
      <SelectField
        name={`${at}.channel`}
        label="Channel"
        options={optionsOf(CHANNELS)}
        value={channel}
        onChange={({ target }) => setChannel(target.value as Recipient["channel"])}
      />
      <TextField
        name={`${at}.to`}
        label={channel === "email" ? "Address" : "URL"}
        hint={channel !== "email" && URL_HINT}
        placeholder={CHANNELS[channel].example}
        defaultValue={recipient.to}
        mono
        required
      />
      {channel === "webhook" && (
        <div className="grid min-w-0 gap-2 sm:col-start-2">
          <KeyValueField name={`${at}.headers`} label="Headers" defaultPairs={recipient.headers} />
          <TextField
            name={`${at}.signingSecret`}
            label="Signing secret"
            placeholder="The installation's"
            defaultValue={recipient.signingSecret ?? ""}
            mono
          />
        </div>
      )}
    </fieldset>
  );
}
