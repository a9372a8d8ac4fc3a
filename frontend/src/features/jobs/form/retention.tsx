/** How long runs are kept: the same three fields for a job and for the stored defaults. */

import { invalid, type Schemas } from "@/api/client";
import { exactDuration, parseDuration } from "@/lib/format";
import { TextField } from "@/ui/fields";
import { FieldRow } from "@/ui/form";
import type { FormValues } from "@/ui/form-values";

type Retention = Schemas["Retention"];

const FOREVER = "forever";
const OUTCOMES = [
  ["succeededMs", "Keep succeeded runs", "30d"],
  ["cancelledMs", "Keep cancelled runs", "30d"],
  ["deadLetteredMs", "Keep dead letters", FOREVER],
] as const;

const textOf = (period: Retention["succeededMs"]) =>
  typeof period === "number" ? exactDuration(period) : (period ?? undefined);

function periodOf(values: FormValues, name: string) {
  const text = values.text(name)?.toLowerCase();
  if (text === undefined || text === FOREVER) return text;
  // A bare 90 would be seconds, and is more likely meant as days.
  const ms = /[a-z]$/.test(text) ? parseDuration(text) : undefined;
  if (!ms || ms < 60_000)
    throw invalid(name, `must be ${FOREVER}, or a minute or more with its unit, such as 90d`);
  return ms;
}

export const retentionOf = (values: FormValues) =>
  Object.fromEntries(OUTCOMES.map(([key]) => [key, periodOf(values, `retention.${key}`)]));

export const retentionFacts = (retention?: Retention) =>
  Object.fromEntries(OUTCOMES.map(([key, label]) => [label, textOf(retention?.[key])]));

type Props = { retention?: Retention; placeholder?: string };

export function RetentionFields({ retention, placeholder }: Props) {
  return (
    <>
      <FieldRow>
        {OUTCOMES.map(([key, label, builtIn]) => (
          <TextField
            key={key}
            name={`retention.${key}`}
            label={label}
            placeholder={placeholder ?? builtIn}
            defaultValue={textOf(retention?.[key])}
          />
        ))}
      </FieldRow>
      <p className="text-muted text-xs">
        Such as 12h, 90d or {FOREVER}. Older runs are deleted with their logs, starting within
        minutes of saving. That cannot be undone.
      </p>
    </>
  );
}
