import { Ban, Pencil, RotateCw } from "lucide-react";
import { useState } from "react";
import { api, invalid, type Schemas } from "@/api/client";
import { useAction } from "@/ui/action";
import { Button } from "@/ui/button";
import { Confirm, FormDialog } from "@/ui/dialog";
import { JsonField } from "@/ui/fields";
import type { FormValues } from "@/ui/form-values";
import { toast } from "@/ui/toast";
import { isFinished } from "./statuses";

export function RunActions({ run }: { run: Schemas["Run"] }) {
  const path = { run: run.id };
  const [dialog, setDialog] = useState<"cancel" | "repeat" | "edit">();
  const close = () => setDialog(undefined);
  // TaskFlow's own jobs, for commands and callbacks, take no payload.
  const hasPayload = !run.job.startsWith("taskflow:");

  async function retry(payload?: unknown) {
    await api.post("/runs/{run}/retry", { path, body: { payload } });
    toast.success(`Retrying run ${run.id}`);
  }
  const retryNow = useAction(() => retry());

  async function retryEdited(values: FormValues) {
    const payload = values.json("payload");
    if (payload === undefined) throw invalid("payload", "is empty: write null for no payload");
    await retry(payload);
  }

  return (
    <>
      {isFinished(run) && hasPayload && (
        <Button icon={Pencil} onClick={() => setDialog("edit")}>
          Edit and retry
        </Button>
      )}
      {isFinished(run) ? (
        <Button
          variant={run.status === "succeeded" ? "secondary" : "primary"}
          icon={RotateCw}
          busy={retryNow.isPending}
          onClick={() => (run.status === "succeeded" ? setDialog("repeat") : retryNow.mutate())}
        >
          Retry
        </Button>
      ) : (
        <Button icon={Ban} disabled={run.cancelRequested} onClick={() => setDialog("cancel")}>
          Cancel run
        </Button>
      )}
      {dialog === "cancel" && (
        <Confirm
          title={`Cancel run ${run.id}?`}
          confirm="Cancel run"
          onConfirm={() => api.post("/runs/{run}/cancel", { path })}
          onClose={close}
        >
          {run.status === "running" ? "Its code is stopped where it is." : "It will not start."} You
          can retry it later.
        </Confirm>
      )}
      {dialog === "repeat" && (
        <Confirm
          title={`Retry run ${run.id}?`}
          confirm="Run it again"
          onConfirm={() => retry()}
          onClose={close}
        >
          It succeeded, so its work is done a second time and its result is replaced.
        </Confirm>
      )}
      {dialog === "edit" && (
        <FormDialog
          wide
          title={`Retry run ${run.id}`}
          submit="Retry with this payload"
          onSubmit={retryEdited}
          onClose={close}
        >
          <JsonField
            name="payload"
            label="Payload"
            hint="It replaces the run's payload. Earlier attempts and their logs are kept."
            defaultJson={run.payload}
          />
        </FormDialog>
      )}
    </>
  );
}
