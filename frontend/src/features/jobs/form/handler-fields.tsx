import { useState } from "react";
import { CheckboxField, SelectField, TextAreaField, TextField } from "@/ui/fields";
import { Fold } from "@/ui/fold";
import { FieldRow } from "@/ui/form";
import { KeyValueField, ListField } from "@/ui/rows";
import { type CommandConfig, type Endpoint, type HttpConfig, type Job, PYTHON } from "../job";
import { hasAny } from "./definition";

const METHODS = ["POST", "GET", "HEAD", "PUT", "PATCH", "DELETE", "OPTIONS"];
const MAY_HOLD_SECRET = `A value may hold \${secret:NAME}, if an admin saves it.`;

const statusesText = (statuses?: (number | string)[] | null) =>
  statuses ? statuses.join(", ") || "none" : "";

/** The parts of an endpoint besides its URL. */
export function EndpointFields({ name, endpoint }: { name: string; endpoint: Endpoint }) {
  return (
    <>
      <KeyValueField
        name={`${name}.headers`}
        label="Headers"
        hint={MAY_HOLD_SECRET}
        defaultPairs={endpoint.headers}
      />
      <TextField
        name={`${name}.signingSecret`}
        label="Signing secret"
        mono
        placeholder={`\${secret:NAME}`}
        hint="During a rotation, the new one and the old one with a space between."
        defaultValue={[endpoint.signingSecret ?? []].flat().join(" ")}
      />
    </>
  );
}

export function HttpFields({ config }: { config: HttpConfig }) {
  const { url, method, ...rest } = config;
  return (
    <>
      <div className="grid items-start gap-4 sm:grid-cols-[8rem_1fr]">
        <SelectField name="config.method" label="Method" options={METHODS} defaultValue={method} />
        <TextField
          name="config.url"
          label="URL"
          mono
          required
          placeholder="https://example.com/hook"
          defaultValue={url}
        />
      </div>
      <Fold title="Headers, signature and statuses" isSet={hasAny(rest)}>
        <EndpointFields name="config" endpoint={config} />
        <FieldRow>
          <TextField
            name="config.successOn"
            label="Succeed on"
            placeholder="2xx"
            defaultValue={statusesText(config.successOn)}
          />
          <TextField
            name="config.retryOn"
            label="Retry on"
            placeholder="408, 429, 5xx"
            hint="Or none. Any other status is dead-lettered at once."
            defaultValue={statusesText(config.retryOn)}
          />
        </FieldRow>
        <CheckboxField
          name="config.followRedirects"
          label="Follow redirects"
          defaultChecked={config.followRedirects}
        />
      </Fold>
    </>
  );
}

export function CommandFields({ config }: { config: CommandConfig }) {
  const { command, args, shell, dir, env, stdin } = config;
  const [inShell, setInShell] = useState(Boolean(shell));
  return (
    <>
      <TextAreaField
        name="config.command"
        label={inShell ? "Script" : "Program"}
        required
        rows={1}
        spellCheck={false}
        autoCapitalize="off"
        className="field-sizing-content max-h-96 font-mono"
        placeholder={inShell ? "du -sh * | sort -h" : "pg_dump"}
        hint={inShell ? "The arguments are $1, $2 and so on." : "Without its arguments."}
        defaultValue={command}
      />
      <CheckboxField
        name="useShell"
        label="Run it in a shell"
        checked={inShell}
        onChange={(event) => setInShell(event.target.checked)}
      />
      {inShell && (
        <TextField
          name="config.shell"
          label="Shell"
          mono
          placeholder="/bin/sh"
          defaultValue={typeof shell === "string" ? shell : ""}
        />
      )}
      <ListField
        name="config.args"
        label="Arguments"
        hint="One in each box, with no quoting."
        defaultItems={args}
      />
      <Fold title="Directory, environment and input" isSet={hasAny({ dir, env, stdin })}>
        <TextField name="config.dir" label="Directory" mono defaultValue={dir ?? ""} />
        <KeyValueField
          name="config.env"
          label="Environment"
          hint={MAY_HOLD_SECRET}
          defaultPairs={env}
        />
        <TextAreaField
          name="config.stdin"
          label="Standard input"
          className="font-mono"
          defaultValue={stdin ?? ""}
        />
      </Fold>
    </>
  );
}

export function PythonFields({ job }: { job?: Job }) {
  return (
    <FieldRow>
      <TextField
        name="handler"
        label="Function"
        mono
        required
        hint="Its name in a worker's app."
        defaultValue={job?.handler.slice(PYTHON.length)}
      />
      <SelectField
        name="isolation"
        label="Isolation"
        options={[
          { value: "", label: "Default" },
          { value: "shared", label: "Shares a process" },
          { value: "process", label: "A process of its own" },
        ]}
        defaultValue={job?.isolation ?? ""}
      />
    </FieldRow>
  );
}
