import { api, type Schemas } from "@/api/client";
import { plural } from "@/lib/format";
import { FormDialog } from "@/ui/dialog";
import { CheckboxField } from "@/ui/fields";
import { FieldRow } from "@/ui/form";
import type { FormValues } from "@/ui/form-values";
import { InstantField, instantOf } from "@/ui/instant-field";
import { Notice } from "@/ui/states";
import { toast } from "@/ui/toast";
import { Time } from "@/ui/values";
import { useLiveAnswer } from "./use-live-answer";

export type Range = { from: string; to: string };

type Props = Range & { job: Schemas["Job"]; onClose: () => void };

export function BackfillDialog({ job, from, to, onClose }: Props) {
  const backfill = (values: FormValues, dryRun: boolean) =>
    api.post("/jobs/{job}/backfill", {
      path: { job: job.id },
      body: {
        from: instantOf(values, "from", from) ?? "",
        to: instantOf(values, "to", to) ?? "",
        rerun: values.checked("rerun"),
        dryRun,
      },
    });

  async function enqueue(values: FormValues) {
    const { runIds } = await backfill(values, false);
    toast.success(`Enqueued ${plural(runIds.length, "run")}`);
  }

  return (
    <FormDialog
      title={`Backfill ${job.name}`}
      submit="Enqueue runs"
      onSubmit={enqueue}
      onClose={onClose}
    >
      <FieldRow>
        <InstantField name="from" label="From" required hint="Your local time." at={from} />
        <InstantField name="to" label="Up to and including" required at={to} />
      </FieldRow>
      <CheckboxField name="rerun" label="Also the ticks that have run" />
      <DryRun ask={(values) => backfill(values, true)} />
    </FormDialog>
  );
}

function DryRun({ ask }: { ask: (values: FormValues) => Promise<Schemas["Backfill"]> }) {
  const { ref, answer, error } = useLiveAnswer(ask);
  const { ticks = [], alreadyRan = 0 } = answer ?? {};
  return (
    <div ref={ref} className="min-h-10">
      {error && <Notice tone="warn">{error.message}</Notice>}
      {answer && !error && (
        <Notice>
          This makes {plural(ticks.length, "run")}
          {ticks.length > 0 && (
            <>
              , for <Time at={ticks[0]} />
            </>
          )}
          {ticks.length > 1 && (
            <>
              {" "}
              to <Time at={ticks.at(-1)} />, all enqueued together
            </>
          )}
          .{alreadyRan > 0 && ` It leaves out ${plural(alreadyRan, "tick")} that already ran.`}
        </Notice>
      )}
    </div>
  );
}
