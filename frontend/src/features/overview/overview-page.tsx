import type { Schemas } from "@/api/client";
import { useApi } from "@/api/queries";
import { OUTCOMES } from "@/features/runs/outcomes";
import { RunsTable } from "@/features/runs/runs-table";
import { formatCompact, formatUtcDay, sentence } from "@/lib/format";
import { Chart } from "@/ui/chart";
import { Card, Page, Stat } from "@/ui/layout";
import { RunsLink } from "@/ui/links";
import { Loaded } from "@/ui/states";
import { Count, Elapsed } from "@/ui/values";
import { Attention } from "./attention";
import { FirstJob } from "./first-job";
import { FleetCard } from "./fleet-card";
import { QuickActions } from "./quick-actions";

const STATUSES: Schemas["RunStatus"][] = [
  "running",
  "queued",
  "waiting",
  "delayed",
  "retrying",
  "succeeded",
  "dead_lettered",
  "cancelled",
];

const ROW = "grid grid-cols-1 gap-4 lg:grid-cols-[2fr_1fr]";

export function OverviewPage() {
  const query = useApi("/analytics", { query: { minutes: 60, days: 7 } });
  const server = useApi("/server").data;
  return (
    <Page
      title="Overview"
      description={
        server ? (
          <>
            TaskFlow {server.version}, up for <Elapsed since={server.startedAt} />
          </>
        ) : (
          "TaskFlow"
        )
      }
      actions={<QuickActions deadLetters={query.data?.counts.dead_lettered ?? 0} />}
    >
      <Loaded query={query}>
        {(analytics) =>
          Object.values(analytics.counts).some(Boolean) ? (
            <Activity analytics={analytics} />
          ) : (
            <>
              <FirstJob />
              <FleetCard />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function Activity({ analytics }: { analytics: Schemas["Analytics"] }) {
  const { counts, perMinute, daily } = analytics;
  return (
    <>
      <Attention analytics={analytics} />
      <section
        aria-label="Runs by status"
        className="grid grid-cols-2 gap-3 sm:grid-cols-4 xl:grid-cols-8"
      >
        {STATUSES.map((status) => {
          const count = counts[status] ?? 0;
          return (
            <RunsLink key={status} status={status} className="rounded-lg *:hover:border-edge">
              <Stat label={sentence(status)}>
                {count < 1e6 ? (
                  <Count value={count} tone={status === "dead_lettered" ? "danger" : undefined} />
                ) : (
                  <span title={String(count)}>{formatCompact(count)}</span>
                )}
              </Stat>
            </RunsLink>
          );
        })}
      </section>
      <div className={ROW}>
        <Card title="Runs per minute">
          <Chart kind="bar" label="Runs per minute" data={perMinute} series={OUTCOMES} />
        </Card>
        <Card title="Last seven days">
          <Chart
            kind="bar"
            label="Runs per day"
            data={daily}
            series={OUTCOMES.filter(({ key }) => key !== "retried")}
            formatAt={formatUtcDay}
          />
        </Card>
      </div>
      <div className={ROW}>
        <Card
          flush
          title="Recent runs"
          actions={<RunsLink className="link text-muted">All runs</RunsLink>}
        >
          <RunsTable limit={8} compact />
        </Card>
        <FleetCard />
      </div>
    </>
  );
}
