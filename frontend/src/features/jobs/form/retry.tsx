/** The retry policy: the same fields for a job and for the stored defaults. */

import type { Schemas } from "@/api/client";
import { DurationField, NumberField, SelectField, wordOptions } from "@/ui/fields";
import { FieldRow } from "@/ui/form";
import type { FormValues } from "@/ui/form-values";

export const retryOf = (values: FormValues) => ({
  maxAttempts: values.number("retry.maxAttempts"),
  backoff: values.text("retry.backoff"),
  delayMs: values.duration("retry.delayMs"),
  factor: values.number("retry.factor"),
  maxDelayMs: values.duration("retry.maxDelayMs"),
  jitter: values.number("retry.jitter"),
});

/** A blank field shows `placeholder`, or else the built-in value. */
export function RetryFields({
  retry,
  placeholder,
}: {
  retry?: Schemas["RetryOptions"];
  placeholder?: string;
}) {
  const unset = { value: "", label: placeholder ?? "Not set (exponential)" };
  return (
    <>
      <FieldRow>
        <NumberField
          name="retry.maxAttempts"
          label="Attempts"
          placeholder={placeholder ?? "3, or 1 for commands"}
          hint="The first one included."
          defaultValue={retry?.maxAttempts}
        />
        <SelectField
          name="retry.backoff"
          label="Backoff"
          options={[unset, ...wordOptions(["exponential", "fixed"])]}
          defaultValue={retry?.backoff ?? ""}
        />
        <NumberField
          name="retry.factor"
          label="Factor"
          placeholder={placeholder ?? "2"}
          defaultValue={retry?.factor}
        />
      </FieldRow>
      <FieldRow>
        <DurationField
          name="retry.delayMs"
          label="First delay"
          placeholder={placeholder ?? "1s"}
          hint="Such as 90s, 5m or 2h."
          defaultMs={retry?.delayMs}
        />
        <DurationField
          name="retry.maxDelayMs"
          label="Longest delay"
          placeholder={placeholder ?? "1h"}
          defaultMs={retry?.maxDelayMs}
        />
        <NumberField
          name="retry.jitter"
          label="Jitter"
          placeholder={placeholder ?? "0.1"}
          hint="From 0 to 1."
          defaultValue={retry?.jitter}
        />
      </FieldRow>
    </>
  );
}
