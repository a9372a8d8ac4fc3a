import { CalendarRange } from "lucide-react";
import { useState } from "react";
import { invalid } from "@/api/client";
import { formatDateTime, sentence } from "@/lib/format";
import { Dot } from "@/ui/badge";
import { buttonClass } from "@/ui/button";
import { FormDialog } from "@/ui/dialog";
import { FieldRow } from "@/ui/form";
import type { FormValues } from "@/ui/form-values";
import { InstantField } from "@/ui/instant-field";
import { Menu, MenuItem, MenuSeparator } from "@/ui/menu";
import { toneOf } from "@/ui/tone";
import { type FilterProps, statusesOf } from "./filter";
import { STATUSES } from "./statuses";

const RECENT_MINUTES = { "15 minutes": 15, hour: 60, day: 1440, week: 10_080 };

export function StatusFilter({ filter, onChange }: FilterProps) {
  const chosen = statusesOf(filter);
  function toggle(toggled: string) {
    const next = STATUSES.filter((status) => chosen.includes(status) !== (status === toggled));
    onChange({ status: next.join(",") || undefined });
  }
  return (
    <fieldset aria-label="Status" className="flex flex-wrap gap-1.5">
      {STATUSES.map((status) => (
        <button
          key={status}
          type="button"
          aria-pressed={chosen.includes(status)}
          onClick={() => toggle(status)}
          className="flex h-7 items-center gap-1.5 rounded-full border bg-surface px-2.5 font-medium text-muted text-xs hover:text-ink aria-pressed:border-accent aria-pressed:bg-accent/10 aria-pressed:text-ink"
        >
          <Dot tone={toneOf(status)} />
          {sentence(status)}
        </button>
      ))}
    </fieldset>
  );
}

// The address may hold anything.
const isTime = (at?: string): at is string => !Number.isNaN(Date.parse(at ?? ""));

export function PeriodFilter({ filter: { since, until }, onChange }: FilterProps) {
  const [isEditing, setEditing] = useState(false);
  const [from, to] = [since, until].map((at) => (isTime(at) ? formatDateTime(at) : at));
  const period = from && to ? `${from} – ${to}` : from ? `Since ${from}` : to && `Before ${to}`;
  const choose = (start?: string, end?: string) => onChange({ since: start, until: end });

  async function apply(values: FormValues) {
    const [start, end] = [values.time("since"), values.time("until")];
    if (start && end && end <= start) throw invalid("until", "must be after the start");
    choose(start, end);
  }

  return (
    <>
      <Menu
        label="Created"
        className={`${buttonClass()} relative max-w-full`}
        trigger={
          <>
            <CalendarRange className="text-muted" />
            <span className="truncate">{period ?? "Any time"}</span>
          </>
        }
      >
        <MenuItem onSelect={() => choose()}>Any time</MenuItem>
        {Object.entries(RECENT_MINUTES).map(([name, minutes]) => (
          <MenuItem
            key={name}
            onSelect={() => choose(new Date(Date.now() - minutes * 60_000).toISOString())}
          >
            The last {name}
          </MenuItem>
        ))}
        <MenuSeparator />
        <MenuItem onSelect={() => setEditing(true)}>Between…</MenuItem>
      </Menu>
      {isEditing && (
        <FormDialog
          title="Runs created between"
          submit="Apply"
          onSubmit={apply}
          onClose={() => setEditing(false)}
        >
          <FieldRow>
            <InstantField name="since" label="From" at={isTime(since) ? since : null} />
            <InstantField name="until" label="Until" at={isTime(until) ? until : null} />
          </FieldRow>
        </FormDialog>
      )}
    </>
  );
}
