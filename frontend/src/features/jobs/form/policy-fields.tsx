import { Can } from "@/ui/can";
import { DurationField, NumberField, TextField } from "@/ui/fields";
import { Fold } from "@/ui/fold";
import { FieldGroup, FieldRow } from "@/ui/form";
import { RateFields } from "@/ui/rate-fields";
import type { Endpoint, Job } from "../job";
import { CALLBACKS, hasAny } from "./definition";
import { EndpointFields } from "./handler-fields";
import { RetentionFields } from "./retention";
import { RetryFields } from "./retry";

const INHERITED = "Inherited";

/** What a job of any kind may set. */
export function PolicyFields({ job = {} }: { job?: Partial<Job> }) {
  const { retry, timeoutMs, priority, host, expiresInMs, limits, retention, callbacks } = job;
  return (
    <>
      <Fold title="Retries and timeout" isSet={hasAny({ ...retry, timeoutMs })}>
        <RetryFields retry={retry} placeholder={INHERITED} />
        <DurationField
          name="timeoutMs"
          label="Timeout"
          hint="For each attempt."
          defaultMs={timeoutMs}
        />
      </Fold>
      <Fold title="Priority, host and expiry" isSet={hasAny({ priority, host, expiresInMs })}>
        <FieldRow>
          <NumberField
            name="priority"
            label="Priority"
            placeholder={INHERITED}
            hint="From -100 to 100. Higher runs first."
            defaultValue={priority}
          />
          <TextField
            name="host"
            label="Host"
            placeholder="Any"
            hint="Only workers with this hostname run it."
            defaultValue={host ?? ""}
          />
          <DurationField
            name="expiresInMs"
            label="Expires after"
            hint="No attempt starts this long after a run fell due."
            defaultMs={expiresInMs}
          />
        </FieldRow>
      </Fold>
      <Fold title="Limits" isSet={hasAny(limits)}>
        <FieldRow>
          <NumberField
            name="limits.concurrency"
            label="Runs at once"
            placeholder="No limit"
            hint="Across all workers."
            defaultValue={limits?.concurrency}
          />
          <RateFields name="limits.rate" label="Rate limit" period="Period" rate={limits?.rate} />
        </FieldRow>
        <TextField
          name="limits.key"
          label="Key"
          mono
          placeholder="customer"
          hint="A field of the payload. The limits below apply to each of its values."
          defaultValue={limits?.key ?? ""}
        />
        <FieldRow>
          <NumberField
            name="limits.keyConcurrency"
            label="At once per key"
            placeholder="No limit"
            defaultValue={limits?.keyConcurrency}
          />
          <RateFields
            name="limits.keyRate"
            label="Rate per key"
            period="Period per key"
            rate={limits?.keyRate}
          />
        </FieldRow>
      </Fold>
      <Can as={job.id ? "admin" : "operator"}>
        <Fold title="Retention" isSet={hasAny(retention)}>
          <RetentionFields retention={retention} placeholder={INHERITED} />
        </Fold>
      </Can>
      <Fold title="Callbacks" isSet={hasAny(callbacks)}>
        {Object.entries(CALLBACKS).map(([event, title]) => {
          const target = callbacks?.[event as keyof typeof CALLBACKS];
          const endpoint: Endpoint = typeof target === "string" ? { url: target } : (target ?? {});
          return (
            <FieldGroup key={event} title={title}>
              <TextField
                name={`callbacks.${event}.url`}
                label="Address to call"
                mono
                placeholder={INHERITED}
                defaultValue={endpoint.url}
              />
              <EndpointFields name={`callbacks.${event}`} endpoint={endpoint} />
            </FieldGroup>
          );
        })}
      </Fold>
    </>
  );
}
