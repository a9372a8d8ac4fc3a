import { Eraser, Pencil, Trash2 } from "lucide-react";
import { api, type Schemas } from "@/api/client";
import { useCan } from "@/api/session";
import { plural } from "@/lib/format";
import { useAction } from "@/ui/action";
import { ActionMenu, pauseOrResume } from "@/ui/action-menu";
import { IconButton } from "@/ui/button";
import { Confirm } from "@/ui/dialog";
import { toast } from "@/ui/toast";
import { QueueDialog } from "./queue-dialog";

const BUILT_IN = ["default", "taskflow"];

export function QueueActions({ queue }: { queue: Schemas["QueueStats"] }) {
  const { name } = queue;
  const path = { queue: name };
  const isPaused = queue.status === "paused";
  const runsCommands = Boolean(queue.template || queue.dir || queue.output);
  const canRemove = useCan(runsCommands ? "admin" : "operator") && !BUILT_IN.includes(name);

  const toggle = useAction(
    () => api.post(isPaused ? "/queues/{queue}/resume" : "/queues/{queue}/pause", { path }),
    ({ status }) => `${status === "paused" ? "Paused" : "Resumed"} ${name}`,
  );

  async function cancelRuns() {
    const { count } = await api.post("/queues/{queue}/clear", { path });
    toast.success(`Cancelled ${plural(count, "run")}`);
  }

  const edit = (close: () => void) => <QueueDialog queue={queue} onClose={close} />;
  const clear = (close: () => void) => (
    <Confirm title={`Clear ${name}?`} confirm="Clear queue" onConfirm={cancelRuns} onClose={close}>
      Every run in this queue that is queued, waiting, delayed or due to retry is cancelled. Those
      that are running carry on.
    </Confirm>
  );
  const remove = (close: () => void) => (
    <Confirm
      title={`Remove ${name}?`}
      confirm="Remove queue"
      onConfirm={() => api.delete("/queues/{queue}", { path })}
      done={`Removed ${name}`}
      onClose={close}
    >
      Its limits and settings are lost. Its finished runs are kept.
    </Confirm>
  );
  const { icon, label } = pauseOrResume(isPaused);
  return (
    <div className="flex justify-end gap-0.5">
      <IconButton icon={icon} label={`${label} ${name}`} onClick={() => toggle.mutate()} />
      <ActionMenu
        of={name}
        actions={[
          { label: "Edit", icon: Pencil, dialog: edit },
          { label: "Clear", icon: Eraser, danger: true, dialog: clear },
          canRemove && { label: "Remove", icon: Trash2, danger: true, dialog: remove },
        ]}
      />
    </div>
  );
}
