import { RotateCcw, Send } from "lucide-react";
import { useState } from "react";
import { api } from "@/api/client";
import { plural } from "@/lib/format";
import { Button } from "@/ui/button";
import { Can } from "@/ui/can";
import { Confirm, DialogButton } from "@/ui/dialog";
import { toast } from "@/ui/toast";
import { JobPicker } from "./job-picker";

async function retryDeadLetters() {
  const { count } = await api.post("/dlq/retry", { body: { all: true } });
  toast.success(`Retrying ${plural(count, "run")}`);
}

export function QuickActions({ deadLetters }: { deadLetters: number }) {
  const [isRetrying, setRetrying] = useState(false);

  return (
    <Can as="operator">
      {deadLetters > 0 && (
        <Button icon={RotateCcw} onClick={() => setRetrying(true)}>
          Retry dead letters
        </Button>
      )}
      <DialogButton icon={Send} dialog={(close) => <JobPicker onClose={close} />}>
        Enqueue a job
      </DialogButton>
      {isRetrying && (
        <Confirm
          title="Retry every dead letter?"
          confirm="Retry all"
          onConfirm={retryDeadLetters}
          onClose={() => setRetrying(false)}
        >
          This starts {plural(deadLetters, "run")} again, with a fresh set of attempts.
        </Confirm>
      )}
    </Can>
  );
}
