import { CalendarClock, Pencil, Trash2 } from "lucide-react";
import { useState } from "react";
import { api } from "@/api/client";
import { type Job, useRights } from "@/features/jobs/job";
import { exactDuration, formatCount } from "@/lib/format";
import { useAction } from "@/ui/action";
import { pauseOrResume } from "@/ui/action-menu";
import { StatusBadge } from "@/ui/badge";
import { Button, IconButton } from "@/ui/button";
import { Confirm } from "@/ui/dialog";
import { Card, Facts } from "@/ui/layout";
import { Empty } from "@/ui/states";
import { Time } from "@/ui/values";
import { CATCH_UPS, OVERLAPS, ScheduleDialog } from "./schedule-dialog";

export function ScheduleCard({ job }: { job: Job }) {
  const { schedule } = job;
  const path = { job: job.id };
  const { canOperate } = useRights(job);
  const [dialog, setDialog] = useState<"edit" | "remove">();
  const close = () => setDialog(undefined);
  const isPaused = schedule?.status === "paused";
  const toggle = useAction(
    () =>
      api.post(isPaused ? "/jobs/{job}/schedule/resume" : "/jobs/{job}/schedule/pause", { path }),
    ({ status }) => `${status === "paused" ? "Paused" : "Resumed"} the schedule`,
  );

  const { icon, label } = pauseOrResume(isPaused);
  const actions = schedule && canOperate && (
    <>
      <IconButton icon={icon} label={`${label} the schedule`} onClick={() => toggle.mutate()} />
      <IconButton icon={Pencil} label="Edit the schedule" onClick={() => setDialog("edit")} />
      <IconButton icon={Trash2} label="Remove the schedule" onClick={() => setDialog("remove")} />
    </>
  );
  return (
    <Card title="Schedule" actions={actions} flush={!schedule} className="lg:col-span-2">
      {schedule ? (
        <>
          <p className="wrap-anywhere mb-3 font-medium">{schedule.description}</p>
          <Facts
            facts={{
              Status: <StatusBadge status={schedule.jobPaused ? "paused" : schedule.status} />,
              Expression: schedule.cron && <code>{schedule.cron}</code>,
              Starts: schedule.startAt && <Time at={schedule.startAt} />,
              Ends: schedule.endAt && <Time at={schedule.endAt} />,
              Runs:
                schedule.repeat &&
                `${formatCount(schedule.runCount)} of ${formatCount(schedule.repeat)}`,
              Jitter: schedule.jitterMs ? `Up to ${exactDuration(schedule.jitterMs)}` : null,
              "If still running": schedule.overlap && OVERLAPS[schedule.overlap],
              "After downtime": schedule.catchUp && CATCH_UPS[schedule.catchUp],
            }}
          />
        </>
      ) : (
        <Empty
          icon={CalendarClock}
          title="It runs only when enqueued"
          action={canOperate && <Button onClick={() => setDialog("edit")}>Add a schedule</Button>}
        />
      )}
      {dialog === "edit" && <ScheduleDialog job={job} onClose={close} />}
      {dialog === "remove" && (
        <Confirm
          title={`Remove the schedule of ${job.name}?`}
          confirm="Remove schedule"
          onConfirm={() => api.delete("/jobs/{job}/schedule", { path })}
          onClose={close}
        >
          The job stops running by itself. The runs that it has made carry on, and its ticks are
          kept.
        </Confirm>
      )}
    </Card>
  );
}
