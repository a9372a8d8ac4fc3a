/** From the job form's fields to a definition, and to the patch that an edit sends. */

import { mergePatch } from "@/lib/json";
import type { FormValues } from "@/ui/form-values";
import { rateOf } from "@/ui/rate-fields";
import { type Job, PYTHON } from "../job";
import { retentionOf } from "./retention";
import { retryOf } from "./retry";

export const CALLBACKS = {
  onSuccess: "On success",
  onDeadLetter: "On dead letter",
  onCancel: "On cancel",
} as const;

export const hasAny = (part?: object | null) =>
  Object.values(part ?? {}).some((value) => value != null);

const unlessEmpty = <T extends object>(part: T) => (hasAny(part) ? part : undefined);

const wordsOf = (values: FormValues, name: string) =>
  values.text(name)?.match(/[^\s,]+/g) ?? undefined;

function statusesOf(values: FormValues, name: string) {
  if (values.text(name) === "none") return [];
  return wordsOf(values, name)?.map((word) => (/^\d+$/.test(word) ? Number(word) : word));
}

function endpointOf(values: FormValues, name: string) {
  const secrets = wordsOf(values, `${name}.signingSecret`);
  return {
    url: values.text(`${name}.url`),
    headers: unlessEmpty(values.pairs(`${name}.headers`)),
    signingSecret: secrets?.length === 1 ? secrets[0] : secrets,
  };
}

function callbackOf(values: FormValues, event: string) {
  const { url, ...rest } = endpointOf(values, `callbacks.${event}`);
  return hasAny(rest) ? { url, ...rest } : url;
}

const CONFIGS: Record<string, (values: FormValues) => object> = {
  http: (values) => ({
    ...endpointOf(values, "config"),
    method: values.text("config.method"),
    successOn: statusesOf(values, "config.successOn"),
    retryOn: statusesOf(values, "config.retryOn"),
    followRedirects: values.checked("config.followRedirects") || undefined,
  }),
  command: (values) => ({
    command: values.text("config.command"),
    args: unlessEmpty(values.json("config.args") as string[]),
    shell: values.checked("useShell") ? (values.text("config.shell") ?? true) : undefined,
    dir: values.text("config.dir"),
    env: unlessEmpty(values.pairs("config.env")),
    stdin: values.raw("config.stdin") || undefined,
  }),
};

function read(values: FormValues) {
  const kind = values.raw("kind");
  return {
    name: values.text("name"),
    handler: kind === PYTHON ? PYTHON + values.raw("handler").trim() : kind,
    description: values.text("description"),
    queue: values.text("queue"),
    host: values.text("host"),
    priority: values.number("priority"),
    timeoutMs: values.duration("timeoutMs"),
    expiresInMs: values.duration("expiresInMs"),
    isolation: values.text("isolation"),
    config: CONFIGS[kind]?.(values) ?? {},
    payload: values.json("payload"),
    retry: retryOf(values),
    limits: {
      concurrency: values.number("limits.concurrency"),
      rate: rateOf(values, "limits.rate"),
      key: values.text("limits.key"),
      keyConcurrency: values.number("limits.keyConcurrency"),
      keyRate: rateOf(values, "limits.keyRate"),
    },
    retention: retentionOf(values),
    callbacks: Object.fromEntries(
      Object.keys(CALLBACKS).map((event) => [event, callbackOf(values, event)]),
    ),
  };
}

export function definitionOf(values: FormValues) {
  const definition = read(values);
  return { ...definition, callbacks: unlessEmpty(definition.callbacks) };
}

/**
 * Compares the form with itself as it opened, not with the job. So a field that was not touched is
 * never sent, even if its control cannot hold the stored value exactly.
 */
export function patchOf(job: Job, opened: FormValues, saved: FormValues) {
  const [before, after] = [read(opened), read(saved)];
  const patch = mergePatch(before, after);
  if ("payload" in patch) patch.payload = after.payload ?? null;
  // One kind's config means nothing to another, the parts that the form does not show included.
  if (before.handler !== after.handler && (before.handler in CONFIGS || after.handler in CONFIGS))
    patch.config = mergePatch(job.config ?? {}, after.config);
  return patch;
}
