import { invalid, type Schemas } from "@/api/client";
import { DurationField, NumberField } from "./fields";
import type { FormValues } from "./form-values";

type Props = { name: string; label: string; period: string; rate?: Schemas["Rate"] | null };

/** Two fields, for a `FieldRow`. Read them with `rateOf`. */
export function RateFields({ name, label, period, rate }: Props) {
  return (
    <>
      <NumberField
        name={`${name}.count`}
        label={label}
        placeholder="No limit"
        hint="The most starts in any one period."
        defaultValue={rate?.count}
      />
      <DurationField name={`${name}.perMs`} label={period} defaultMs={rate?.perMs} />
    </>
  );
}

export function rateOf(values: FormValues, name: string) {
  const [count, perMs] = [values.number(`${name}.count`), values.duration(`${name}.perMs`)];
  if (count === undefined && perMs === undefined) return undefined;
  if (count === undefined) throw invalid(`${name}.count`, "is required with a period");
  if (perMs === undefined) throw invalid(`${name}.perMs`, "is required with a rate limit");
  return { count, perMs };
}
