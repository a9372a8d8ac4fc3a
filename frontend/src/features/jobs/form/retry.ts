import type { FormValues } from "@/ui/form-values";

export const retryOf = (values: FormValues) => ({
  maxAttempts: values.number("retry.maxAttempts"),
  backoff: values.text("retry.backoff"),
  delayMs: values.duration("retry.delayMs"),
  factor: values.number("retry.factor"),
  maxDelayMs: values.duration("retry.maxDelayMs"),
  jitter: values.number("retry.jitter"),
});
