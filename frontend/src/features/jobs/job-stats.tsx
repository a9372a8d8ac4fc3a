import { useApi } from "@/api/queries";
import { exactDuration, plural } from "@/lib/format";
import { StatusBadge } from "@/ui/badge";
import { Stat, Stats } from "@/ui/layout";
import { RunLink } from "@/ui/links";
import { Blank, Duration, Time, useNow } from "@/ui/values";
import type { Job } from "./job";

function Countdown({ to }: { to: string }) {
  const seconds = Math.ceil((Date.parse(to) - useNow()) / 1000);
  const shown = seconds > 86_400 ? seconds - (seconds % 3600) : seconds;
  return <span role="timer">{seconds > 0 ? exactDuration(shown * 1000) : "Due"}</span>;
}

function whyNoTick({ status, schedule }: Job) {
  if (!schedule) return "no schedule";
  return status === "paused" ? "the job is paused" : `the schedule is ${schedule.status}`;
}

export function JobStats({ job }: { job: Job }) {
  const { data: took, error } = useApi("/jobs/{job}/durations", { path: { job: job.id } });
  const { lastRun } = job;
  const next = job.schedule?.nextTickAt;
  return (
    <Stats>
      <Stat label="Next run" hint={next ? <Time brief at={next} /> : whyNoTick(job)}>
        {next ? <Countdown to={next} /> : <Blank />}
      </Stat>
      <Stat
        label="Last run"
        hint={lastRun ? <Time relative at={lastRun.finishedAt ?? lastRun.createdAt} /> : "none yet"}
      >
        {lastRun ? (
          <RunLink run={lastRun.id} className="link">
            <StatusBadge status={lastRun.status} />
          </RunLink>
        ) : (
          <Blank />
        )}
      </Stat>
      <Stat
        label="Median duration"
        hint={took ? `over ${plural(took.count, "run")}` : error?.message}
      >
        <Duration ms={took?.p50Ms} />
      </Stat>
      <Stat label="95th percentile">
        <Duration ms={took?.p95Ms} />
      </Stat>
      <Stat label="99th percentile">
        <Duration ms={took?.p99Ms} />
      </Stat>
      <Stat label="Longest">
        <Duration ms={took?.maxMs} />
      </Stat>
    </Stats>
  );
}
