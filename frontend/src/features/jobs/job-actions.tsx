import { CalendarClock, Pause, Pencil, Play, Send, Trash2 } from "lucide-react";
import { useState } from "react";
import { api } from "@/api/client";
import { ScheduleDialog } from "@/features/schedules/schedule-dialog";
import { useAction } from "@/ui/action";
import { Button, IconButton } from "@/ui/button";
import { Confirm } from "@/ui/dialog";
import { Menu, MenuItem, MenuSeparator } from "@/ui/menu";
import { toast } from "@/ui/toast";
import { EnqueueDialog } from "./enqueue-dialog";
import { JobDialog } from "./form/job-dialog";
import { type Job, useRights } from "./job";

type Props = { job: Job; inRow?: boolean; onSaved?: (job: Job) => void; onDeleted?: () => void };

export function JobActions({ job, inRow, onSaved, onDeleted }: Props) {
  const { name } = job;
  const path = { job: job.id };
  const { canOperate, canChange } = useRights(job);
  const [dialog, setDialog] = useState<"run" | "edit" | "schedule" | "delete">();
  const close = () => setDialog(undefined);
  const isPaused = job.status === "paused";

  const toggle = useAction(
    () => api.post(isPaused ? "/jobs/{job}/resume" : "/jobs/{job}/pause", { path }),
    ({ status }) => `${status === "paused" ? "Paused" : "Resumed"} ${name}`,
  );

  async function remove() {
    await api.delete("/jobs/{job}", { path });
    toast.success(`Deleted ${name}`);
    onDeleted?.();
  }

  if (!canOperate) return null;
  return (
    <div className="flex items-center justify-end gap-1">
      {inRow ? (
        <IconButton icon={Send} label={`Run ${name}`} onClick={() => setDialog("run")} />
      ) : (
        <Button variant="primary" icon={Send} onClick={() => setDialog("run")}>
          Run
        </Button>
      )}
      <Menu label={`Actions for ${name}`}>
        {canChange && (
          <MenuItem icon={Pencil} onSelect={() => setDialog("edit")}>
            Edit
          </MenuItem>
        )}
        <MenuItem icon={CalendarClock} onSelect={() => setDialog("schedule")}>
          Schedule
        </MenuItem>
        <MenuItem icon={isPaused ? Play : Pause} onSelect={() => toggle.mutate()}>
          {isPaused ? "Resume" : "Pause"}
        </MenuItem>
        {canChange && (
          <>
            <MenuSeparator />
            <MenuItem icon={Trash2} danger onSelect={() => setDialog("delete")}>
              Delete
            </MenuItem>
          </>
        )}
      </Menu>
      {dialog === "run" && <EnqueueDialog job={job} onClose={close} />}
      {dialog === "edit" && <JobDialog job={job} onSaved={onSaved} onClose={close} />}
      {dialog === "schedule" && <ScheduleDialog job={job} onClose={close} />}
      {dialog === "delete" && (
        <Confirm title={`Delete ${name}?`} confirm="Delete job" onConfirm={remove} onClose={close}>
          Its definition and schedule are lost, and its unfinished runs are cancelled. Its finished
          runs are kept.
        </Confirm>
      )}
    </div>
  );
}
