import { exactDuration, formatRate } from "@/lib/format";
import { JsonView } from "@/ui/code";
import { Card, Facts } from "@/ui/layout";
import { RunsLink } from "@/ui/links";
import { Time } from "@/ui/values";
import { hasAny } from "./form/definition";
import { retentionFacts } from "./form/retention";
import type { Job } from "./job";

const duration = (ms?: number | null) => ms != null && exactDuration(ms);

export function JobDefinition({ job }: { job: Job }) {
  const { retry, limits } = job;
  const documents = {
    Config: hasAny(job.config) ? job.config : null,
    Payload: job.payload,
    Callbacks: hasAny(job.callbacks) ? job.callbacks : null,
  };
  return (
    <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-2">
      <Card title="Settings">
        <Facts
          facts={{
            ID: job.id,
            Handler: job.handler,
            Queue: <RunsLink queue={job.queue}>{job.queue}</RunsLink>,
            Host: job.host,
            Priority: job.priority,
            Isolation: job.isolation,
            Timeout: duration(job.timeoutMs),
            "Expires after": duration(job.expiresInMs),
            Attempts: retry?.maxAttempts,
            Backoff: retry?.backoff,
            "First delay": duration(retry?.delayMs),
            "Longest delay": duration(retry?.maxDelayMs),
            Factor: retry?.factor,
            Jitter: retry?.jitter,
            "Runs at once": job.oneAtATime ? "1, by its schedule" : limits?.concurrency,
            "Rate limit": limits?.rate && formatRate(limits.rate),
            Key: limits?.key,
            "At once per key": limits?.keyConcurrency,
            "Rate per key": limits?.keyRate && formatRate(limits.keyRate),
            ...retentionFacts(job.retention),
            Created: <Time at={job.createdAt} />,
            Changed: <Time at={job.updatedAt} />,
          }}
        />
        <p className="mt-3 text-muted text-xs">What is not listed is inherited.</p>
      </Card>
      <div className="grid grid-cols-1 gap-4">
        {Object.entries(documents).map(
          ([title, value]) =>
            value != null && (
              <Card key={title} title={title}>
                <JsonView label={title.toLowerCase()} value={value} />
              </Card>
            ),
        )}
      </div>
    </div>
  );
}
