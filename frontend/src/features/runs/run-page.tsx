import { getRouteApi } from "@tanstack/react-router";
import type { Schemas } from "@/api/client";
import { useApi } from "@/api/queries";
import { LogViewer } from "@/features/logs/log-viewer";
import { WhyPanel } from "@/features/why/why-panel";
import { sentence } from "@/lib/format";
import { Can } from "@/ui/can";
import { JsonView } from "@/ui/code";
import { Card, Facts, Page } from "@/ui/layout";
import { JobLink, RunsLink, WorkflowLink } from "@/ui/links";
import { Loaded, Notice } from "@/ui/states";
import { Duration, Time } from "@/ui/values";
import { Attempts } from "./attempts";
import { RunDuration, RunStatus } from "./columns";
import { ProgressBar } from "./progress-bar";
import { RunActions } from "./run-actions";
import { isFinished } from "./statuses";

type Run = Schemas["Run"];

const route = getRouteApi("/runs/$run");

/** What happens next, or why nothing more will. */
function Outlook({ run }: { run: Run }) {
  if (!isFinished(run)) return <WhyPanel run={run.id} isRunning={run.status === "running"} />;
  return run.status === "cancelled" && run.error && <Notice tone="warn">{run.error}</Notice>;
}

function Details({ run }: { run: Run }) {
  const { host, timeoutMs, tick, uniqueKey, workflow, step } = run.overrides ?? {};
  const time = (at?: string | null) => at && <Time at={at} />;
  return (
    <Facts
      facts={{
        Job: (
          <JobLink job={run.jobId} className="link text-accent">
            {run.job}
          </JobLink>
        ),
        Queue: (
          <RunsLink queue={run.queue} className="link text-accent">
            {run.queue}
          </RunsLink>
        ),
        Workflow: workflow && (
          <WorkflowLink workflow={workflow} step={step ?? undefined} className="link text-accent">
            {workflow}, step {step}
          </WorkflowLink>
        ),
        Trigger: sentence(run.trigger),
        Tick: time(tick),
        Priority: run.priority,
        Host: host,
        "Unique key": uniqueKey,
        Timeout: timeoutMs && <Duration ms={timeoutMs} />,
        Created: time(run.createdAt),
        Due: time(run.runAt),
        Expires: time(run.expiresAt),
        Started: time(run.startedAt),
        Finished: time(run.finishedAt),
        Duration: (run.durationMs != null || run.status === "running") && <RunDuration run={run} />,
      }}
    />
  );
}

export function RunPage() {
  const { run: id } = route.useParams();
  const query = useApi("/runs/{run}", { path: { run: id } });
  const { data } = query;
  return (
    <Page
      title={`Run ${id}`}
      parent={<RunsLink>Runs</RunsLink>}
      badge={data && <RunStatus run={data} />}
      description={data && (data.title ?? data.job)}
      actions={
        data && (
          <Can as="operator">
            <RunActions run={data} />
          </Can>
        )
      }
    >
      <Loaded query={query}>
        {(run) => (
          <div className="grid grid-cols-1 items-start gap-4 xl:grid-cols-[minmax(0,1fr)_22rem]">
            <div className="grid grid-cols-1 gap-4">
              <Outlook run={run} />
              {run.progress && <ProgressBar progress={run.progress} />}
              {run.attempts?.length ? <Attempts attempts={run.attempts} /> : null}
              <LogViewer run={id} isFinished={isFinished(run)} />
            </div>
            <div className="grid grid-cols-1 gap-4">
              <Card title="Details">
                <Details run={run} />
              </Card>
              <Card title="Payload">
                <JsonView label="payload" value={run.payload} />
              </Card>
              {run.status === "succeeded" && (
                <Card title="Result">
                  <JsonView label="result" value={run.result} />
                </Card>
              )}
            </div>
          </div>
        )}
      </Loaded>
    </Page>
  );
}
