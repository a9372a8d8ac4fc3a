import { useState } from "react";
import { api, type Schemas } from "@/api/client";
import { formatUtc } from "@/lib/format";
import { FormDialog } from "@/ui/dialog";
import { DurationField, NumberField, SelectField } from "@/ui/fields";
import { Fold } from "@/ui/fold";
import { FieldRow } from "@/ui/form";
import type { FormValues } from "@/ui/form-values";
import { toast } from "@/ui/toast";
import { Time } from "@/ui/values";
import { CronBuilder } from "./cron-builder";
import { InstantField, instantOf } from "./instants";
import { useLiveAnswer } from "./use-live-answer";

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

const optionsOf = (labels: Record<string, string>) =>
  Object.entries(labels).map(([value, label]) => ({ value, label }));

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
      <Preview stored={stored} />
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

/** In the server's own words, and by its own clock. */
function Preview({ stored }: { stored: Definition }) {
  const { ref, answer, error } = useLiveAnswer(async (values) => {
    const body = definitionOf(values, stored);
    if (!body.cron && !body.everyMs && !body.startAt)
      return { description: "Say when it should run.", ticks: null };
    return api.post("/schedules/preview", { body });
  });
  return (
    <div
      ref={ref}
      role="status"
      aria-label="Preview"
      className="min-h-40 rounded-md border bg-canvas px-3 py-2"
    >
      {error ? (
        <p className="wrap-anywhere text-danger first-letter:uppercase">{error.message}</p>
      ) : (
        <>
          <p className="wrap-anywhere mb-1 font-medium">{answer?.description}</p>
          {answer?.ticks?.length === 0 && (
            <p className="text-warn">No tick is left, so it will not run.</p>
          )}
          <ol className="grid gap-0.5">
            {answer?.ticks?.map((at) => (
              <li key={at} className="grid grid-cols-[1fr_auto] gap-4 sm:grid-cols-[1fr_1fr_auto]">
                <Time at={at} />
                <span className="text-muted tabular-nums max-sm:hidden">
                  {formatUtc(at).replace(".000", "")}
                </span>
                <span className="w-16 text-right text-muted">
                  <Time relative at={at} />
                </span>
              </li>
            ))}
          </ol>
        </>
      )}
    </div>
  );
}
