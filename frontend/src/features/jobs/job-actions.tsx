import { CalendarClock, Pencil, Send, Trash2 } from "lucide-react";
import { useState } from "react";
import { api } from "@/api/client";
import { ScheduleDialog } from "@/features/schedules/schedule-dialog";
import { useAction } from "@/ui/action";
import { ActionMenu, pauseOrResume } from "@/ui/action-menu";
import { Button, IconButton } from "@/ui/button";
import { Confirm } from "@/ui/dialog";
import { EnqueueDialog } from "./enqueue-dialog";
import { JobDialog } from "./form/job-dialog";
import { type Job, useRights } from "./job";

type Props = { job: Job; inRow?: boolean; onSaved?: (job: Job) => void; onDeleted?: () => void };

export function JobActions({ job, inRow, onSaved, onDeleted }: Props) {
  const { name } = job;
  const path = { job: job.id };
  const { canOperate, canChange } = useRights(job);
  const [isEnqueuing, setEnqueuing] = useState(false);
  const isPaused = job.status === "paused";

  const toggle = useAction(
    () => api.post(isPaused ? "/jobs/{job}/resume" : "/jobs/{job}/pause", { path }),
    ({ status }) => `${status === "paused" ? "Paused" : "Resumed"} ${name}`,
  );

  const edit = (close: () => void) => <JobDialog job={job} onSaved={onSaved} onClose={close} />;
  const schedule = (close: () => void) => <ScheduleDialog job={job} onClose={close} />;
  const remove = (close: () => void) => (
    <Confirm
      title={`Delete ${name}?`}
      confirm="Delete job"
      onConfirm={() => api.delete("/jobs/{job}", { path }).then(onDeleted)}
      done={`Deleted ${name}`}
      onClose={close}
    >
      Its definition and schedule are lost, and its unfinished runs are cancelled. Its finished runs
      are kept.
    </Confirm>
  );

  if (!canOperate) return null;
  return (
    <div className="flex items-center justify-end gap-1">
      {inRow ? (
        <IconButton icon={Send} label={`Run ${name}`} onClick={() => setEnqueuing(true)} />
      ) : (
        <Button variant="primary" icon={Send} onClick={() => setEnqueuing(true)}>
          Run
        </Button>
      )}
      <ActionMenu
        of={name}
        actions={[
          canChange && { label: "Edit", icon: Pencil, dialog: edit },
          { label: "Schedule", icon: CalendarClock, dialog: schedule },
          { ...pauseOrResume(isPaused), onSelect: () => toggle.mutate() },
          canChange && { label: "Delete", icon: Trash2, danger: true, dialog: remove },
        ]}
      />
      {isEnqueuing && <EnqueueDialog job={job} onClose={() => setEnqueuing(false)} />}
    </div>
  );
}
