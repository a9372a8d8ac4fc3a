import { Play } from "lucide-react";
import { api, invalid, type Schemas } from "@/api/client";
import { plural } from "@/lib/format";
import { Can } from "@/ui/can";
import { DialogButton, FormDialog } from "@/ui/dialog";
import { DurationField, NumberField } from "@/ui/fields";
import { FieldRow } from "@/ui/form";
import type { FormValues } from "@/ui/form-values";
import { toast } from "@/ui/toast";

type Props = { group: Schemas["DeadLetterGroup"] };

const titleOf = ({ count, job }: Props["group"]) => `Replay ${plural(count, "run")} of ${job}`;

export function ReplayButton({ group }: Props) {
  return (
    <Can as="operator">
      <DialogButton
        small
        icon={Play}
        aria-label={titleOf(group)}
        dialog={(close) => <ReplayDialog group={group} onClose={close} />}
      >
        Replay
      </DialogButton>
    </Can>
  );
}

function ReplayDialog({ group, onClose }: Props & { onClose: () => void }) {
  async function start(values: FormValues) {
    const [count, perMs] = [values.number("rate.count"), values.duration("rate.perMs")];
    if (count === undefined) throw invalid("rate.count", "is required");
    if (perMs === undefined) throw invalid("rate.perMs", "is required");
    const { total } = await api.post("/dlq/groups/{group}/replay", {
      path: { group: group.id },
      body: {
        canary: values.number("canary"),
        maxInFlight: values.number("maxInFlight"),
        rate: { count, perMs },
      },
    });
    toast.success(`Replaying ${plural(total, "run")}`);
  }

  return (
    <FormDialog title={titleOf(group)} submit="Start replay" onSubmit={start} onClose={onClose}>
      <p className="text-muted">
        The canary goes first, and the rest follow only if all of it succeeds. The replay halts as
        soon as the error comes back.
      </p>
      <FieldRow>
        <NumberField name="canary" label="Canary" hint="0 for none." defaultValue={10} />
        <NumberField
          name="maxInFlight"
          label="In flight"
          hint="The most that are unfinished at once."
          defaultValue={20}
        />
      </FieldRow>
      <FieldRow>
        <NumberField name="rate.count" label="Runs per period" defaultValue={10} />
        <DurationField name="rate.perMs" label="Period" defaultMs={1000} />
      </FieldRow>
    </FormDialog>
  );
}
