import { useState } from "react";
import { api, type Schemas } from "@/api/client";
import { FormDialog } from "@/ui/dialog";
import { DurationField, NumberField, optionsOf, SelectField } from "@/ui/fields";
import { Fold } from "@/ui/fold";
import { FieldRow } from "@/ui/form";
import type { FormValues } from "@/ui/form-values";
import { InstantField, instantOf } from "@/ui/instant-field";
import { toast } from "@/ui/toast";
import { CronBuilder } from "./cron-builder";
import { Preview } from "./preview";

type Definition = Schemas["ScheduleDefinition"];

export const OVERLAPS = {
  skip: "Skip the tick",
  queue: "Wait for it",
  allow: "Run alongside it",
  replace: "Cancel and replace it",
};
export const CATCH_UPS = { latest: "Run the latest tick", none: "Run none", all: "Run them all" };
const KINDS = { cron: "By the calendar", interval: "At an interval", once: "Once" };

const LOCAL_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

function definitionOf(values: FormValues, stored: Definition): Definition {
  return {
    cron: values.text("cron"),
    timezone: values.text("timezone") ?? stored.timezone,
    everyMs: values.duration("everyMs"),
    startAt: instantOf(values, "startAt", stored.startAt),
    endAt: instantOf(values, "endAt", stored.endAt),
    repeat: values.number("repeat"),
    jitterMs: values.duration("jitterMs"),
    overlap: values.raw("overlap") as Definition["overlap"],
    catchUp: values.raw("catchUp") as Definition["catchUp"],
    catchUpLimit: values.number("catchUpLimit"),
  };
}

export function ScheduleDialog({ job, onClose }: { job: Schemas["Job"]; onClose: () => void }) {
  const [stored] = useState<Definition>(job.schedule ?? {});
  const [kind, setKind] = useState(
    stored.everyMs ? "interval" : stored.startAt && !stored.cron ? "once" : "cron",
  );

  async function save(values: FormValues) {
    await api.put("/jobs/{job}/schedule", {
      path: { job: job.id },
      body: definitionOf(values, stored),
    });
    toast.success(`Scheduled ${job.name}`);
  }

  return (
    <FormDialog
      wide
      title={`Schedule ${job.name}`}
      submit="Save schedule"
      onSubmit={save}
      onClose={onClose}
    >
      <FieldRow>
        <SelectField
          label="When"
          options={optionsOf(KINDS)}
          value={kind}
          onChange={(event) => setKind(event.target.value)}
        />
        {kind === "interval" && (
          <DurationField name="everyMs" label="Interval" required defaultMs={stored.everyMs} />
        )}
        {kind === "once" && (
          <InstantField
            name="startAt"
            label="At"
            required
            hint="Your local time."
            at={stored.startAt}
          />
        )}
      </FieldRow>
      {kind === "cron" && (
        <CronBuilder
          stored={stored.cron}
          timezone={(stored.cron && stored.timezone) || LOCAL_ZONE}
        />
      )}
      <Preview read={(values) => definitionOf(values, stored)} />
      <FieldRow>
        <SelectField
          name="overlap"
          label="If the last run is unfinished"
          options={optionsOf(OVERLAPS)}
          defaultValue={stored.overlap}
        />
        <SelectField
          name="catchUp"
          label="After downtime"
          options={optionsOf(CATCH_UPS)}
          defaultValue={stored.catchUp}
        />
        <NumberField
          name="catchUpLimit"
          label="Most to catch up"
          placeholder="100"
          hint="When it runs them all."
          defaultValue={stored.catchUpLimit}
        />
      </FieldRow>
      <Fold
        title="Start, end and jitter"
        isSet={Boolean(
          (kind !== "once" && stored.startAt) || stored.endAt || stored.repeat || stored.jitterMs,
        )}
      >
        <FieldRow>
          {kind !== "once" && (
            <InstantField
              name="startAt"
              label="Not before"
              hint="Your local time."
              at={stored.startAt}
            />
          )}
          <InstantField name="endAt" label="Not after" hint="Your local time." at={stored.endAt} />
        </FieldRow>
        <FieldRow>
          <NumberField
            name="repeat"
            label="Number of runs"
            placeholder="For ever"
            defaultValue={stored.repeat}
          />
          <DurationField
            name="jitterMs"
            label="Jitter"
            hint="Delays each run by a random time up to this."
            defaultMs={stored.jitterMs || null}
          />
        </FieldRow>
      </Fold>
    </FormDialog>
  );
}
