import { useState } from "react";
import { SelectField, TextField } from "@/ui/fields";
import { FieldRow } from "@/ui/form";
import {
  DAYS,
  DEFAULT_RECIPE,
  type Frequency,
  fromCron,
  HOUR_STEPS,
  MINUTE_STEPS,
  type Recipe,
  toCron,
  WEEKDAYS,
} from "./cron";

const FREQUENCIES = [
  { value: "minutes", label: "Every few minutes" },
  { value: "hours", label: "Hourly" },
  { value: "daily", label: "Daily" },
  { value: "weekly", label: "Weekly" },
  { value: "monthly", label: "Monthly" },
  { value: "custom", label: "Custom" },
];
const ZONES = [...new Set(["UTC", ...Intl.supportedValuesOf("timeZone")])];

const upTo = (count: number) => Array.from({ length: count }, (_, index) => index);

/** The fields `cron` and `timezone`. The controls and the expression follow each other. */
export function CronBuilder({ stored, timezone }: { stored?: string | null; timezone: string }) {
  const [cron, setCron] = useState(stored ?? toCron(DEFAULT_RECIPE));
  const [recipe, setRecipe] = useState({ ...DEFAULT_RECIPE, ...fromCron(cron) });
  const [isCustom, setCustom] = useState(!fromCron(cron));
  const frequency = isCustom ? "custom" : recipe.frequency;

  function choose(change: Partial<Recipe>) {
    setRecipe({ ...recipe, ...change });
    setCron(toCron({ ...recipe, ...change }));
    setCustom(false);
  }

  function write(text: string) {
    setCron(text);
    setRecipe({ ...recipe, ...fromCron(text) });
    setCustom(!fromCron(text));
  }

  const number = (
    label: string,
    part: "minuteStep" | "hourStep" | "hour" | "minute",
    choices: number[],
  ) => (
    <SelectField
      label={label}
      options={choices.map(String)}
      value={recipe[part]}
      onChange={(event) => choose({ [part]: Number(event.target.value) })}
    />
  );

  return (
    <>
      <FieldRow>
        <SelectField
          label="Repeats"
          options={FREQUENCIES}
          value={frequency}
          onChange={({ target: { value } }) =>
            value === "custom" ? setCustom(true) : choose({ frequency: value as Frequency })
          }
        />
        {frequency === "minutes" && number("Minutes apart", "minuteStep", MINUTE_STEPS)}
        {frequency === "hours" && number("Hours apart", "hourStep", HOUR_STEPS)}
        {frequency === "monthly" && (
          <SelectField
            label="Day"
            options={DAYS.map((value) => ({ value, label: value === "L" ? "The last" : value }))}
            hint={Number(recipe.day) > 28 && "Shorter months are passed over."}
            value={recipe.day}
            onChange={(event) => choose({ day: event.target.value })}
          />
        )}
        {["daily", "weekly", "monthly"].includes(frequency) && number("Hour", "hour", upTo(24))}
        {!isCustom && frequency !== "minutes" && number("Minute", "minute", upTo(60))}
      </FieldRow>
      {frequency === "weekly" && (
        <Weekdays chosen={recipe.weekdays} onChange={(weekdays) => choose({ weekdays })} />
      )}
      <FieldRow>
        <TextField
          name="cron"
          label="Expression"
          mono
          required
          hint="[Second] minute hour day month weekday"
          value={cron}
          onChange={(event) => write(event.target.value)}
        />
        <TextField
          name="timezone"
          label="Time zone"
          required
          list="zones"
          defaultValue={timezone}
        />
      </FieldRow>
      <datalist id="zones">
        {ZONES.map((zone) => (
          <option key={zone} value={zone} />
        ))}
      </datalist>
    </>
  );
}

/** One day always stays chosen. */
function Weekdays({ chosen, onChange }: { chosen: number[]; onChange: (days: number[]) => void }) {
  function toggle(day: number) {
    const days = chosen.includes(day) ? chosen.filter((other) => other !== day) : [...chosen, day];
    if (days.length) onChange(days);
  }
  return (
    <fieldset aria-label="Weekdays" className="flex flex-wrap gap-1.5">
      {[1, 2, 3, 4, 5, 6, 0].map((day) => (
        <label
          key={day}
          className="flex h-8 items-center gap-1.5 rounded-md border border-edge px-2 has-checked:border-accent has-checked:bg-accent/8"
        >
          <input type="checkbox" checked={chosen.includes(day)} onChange={() => toggle(day)} />
          {WEEKDAYS[day]}
        </label>
      ))}
    </fieldset>
  );
}
