import { Eraser, Pause, Pencil, Play, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, type Schemas } from "@/api/client";
import { useCan } from "@/api/session";
import { plural } from "@/lib/format";
import { useAction } from "@/ui/action";
import { IconButton } from "@/ui/button";
import { Confirm } from "@/ui/dialog";
import { Menu, MenuItem, MenuSeparator } from "@/ui/menu";
import { toast } from "@/ui/toast";
import { QueueDialog } from "./queue-dialog";

const BUILT_IN = ["default", "taskflow"];

export function QueueActions({ queue }: { queue: Schemas["QueueStats"] }) {
  const { name } = queue;
  const path = { queue: name };
  const [dialog, setDialog] = useState<"edit" | "clear" | "remove">();
  const close = () => setDialog(undefined);
  const isPaused = queue.status === "paused";
  const runsCommands = Boolean(queue.template || queue.dir || queue.output);
  const canRemove = useCan(runsCommands ? "admin" : "operator") && !BUILT_IN.includes(name);

  const toggle = useAction(
    () => api.post(isPaused ? "/queues/{queue}/resume" : "/queues/{queue}/pause", { path }),
    ({ status }) => `${status === "paused" ? "Paused" : "Resumed"} ${name}`,
  );

  async function clear() {
    const { count } = await api.post("/queues/{queue}/clear", { path });
    toast.success(`Cancelled ${plural(count, "run")}`);
  }

  async function remove() {
    await api.delete("/queues/{queue}", { path });
    toast.success(`Removed ${name}`);
  }

  return (
    <div className="flex justify-end gap-0.5">
      <IconButton
        icon={isPaused ? Play : Pause}
        label={`${isPaused ? "Resume" : "Pause"} ${name}`}
        onClick={() => toggle.mutate()}
      />
      <Menu label={`Actions for ${name}`}>
        <MenuItem icon={Pencil} onSelect={() => setDialog("edit")}>
          Edit
        </MenuItem>
        <MenuSeparator />
        <MenuItem icon={Eraser} danger onSelect={() => setDialog("clear")}>
          Clear
        </MenuItem>
        {canRemove && (
          <MenuItem icon={Trash2} danger onSelect={() => setDialog("remove")}>
            Remove
          </MenuItem>
        )}
      </Menu>
      {dialog === "edit" && <QueueDialog queue={queue} onClose={close} />}
      {dialog === "clear" && (
        <Confirm title={`Clear ${name}?`} confirm="Clear queue" onConfirm={clear} onClose={close}>
          Every run in this queue that is queued, waiting, delayed or due to retry is cancelled.
          Those that are running carry on.
        </Confirm>
      )}
      {dialog === "remove" && (
        <Confirm
          title={`Remove ${name}?`}
          confirm="Remove queue"
          onConfirm={remove}
          onClose={close}
        >
          Its limits and settings are lost. Its finished runs are kept.
        </Confirm>
      )}
    </div>
  );
}
