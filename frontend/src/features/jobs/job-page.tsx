import { getRouteApi, useNavigate } from "@tanstack/react-router";
import { useApi } from "@/api/queries";
import { RunsTable } from "@/features/runs/runs-table";
import { STATUSES } from "@/features/runs/statuses";
import { Ledger } from "@/features/schedules/ledger";
import { ScheduleCard } from "@/features/schedules/schedule-card";
import { StatusBadge } from "@/ui/badge";
import { wordOptions } from "@/ui/fields";
import { ChoiceFilter } from "@/ui/filters";
import { Card, Page, Toolbar } from "@/ui/layout";
import { hrefs, PageLink, RunsLink } from "@/ui/links";
import { Loaded, Notice } from "@/ui/states";
import { Tabs } from "@/ui/tabs";
import { Time } from "@/ui/values";
import { actionOf, type Job } from "./job";
import { JobActions } from "./job-actions";
import { JobDefinition } from "./job-definition";
import { JobStats } from "./job-stats";
import { Timeline } from "./timeline";

const route = getRouteApi("/jobs/$job");

const TABS = [
  { value: "history", label: "History" },
  { value: "ticks", label: "Ticks" },
  { value: "definition", label: "Definition" },
];

export function JobPage() {
  const { job: reference } = route.useParams();
  const query = useApi("/jobs/{job}", { path: { job: reference } });
  const navigate = useNavigate();
  const job = query.data;
  return (
    <Page
      title={job?.name ?? reference}
      parent={<PageLink to="/jobs">Jobs</PageLink>}
      badge={job && <StatusBadge status={job.status} />}
      description={job && <span className="line-clamp-3">{job.description || actionOf(job)}</span>}
      actions={
        job && (
          <JobActions
            job={job}
            onSaved={({ name }) =>
              name !== job.name && navigate({ to: hrefs.job(name), replace: true })
            }
            onDeleted={() => navigate({ to: "/jobs" })}
          />
        )
      }
    >
      <Loaded query={query}>{(found) => <Sections key={found.id} job={found} />}</Loaded>
    </Page>
  );
}

function Sections({ job }: { job: Job }) {
  const search = route.useSearch();
  const navigate = route.useNavigate();
  const show = (change: typeof search) =>
    navigate({ search: { ...search, ...change }, replace: true, resetScroll: false });
  const { status, outcome } = search;
  const tab = TABS.find(({ value }) => value === search.tab)?.value ?? "history";
  return (
    <>
      {job.pausedBy && (
        <Notice tone="warn">
          Paused by {job.pausedBy} <Time at={job.pausedAt} relative />.
        </Notice>
      )}
      <JobStats job={job} />
      <div className="grid grid-cols-1 gap-4 lg:grid-cols-5">
        <Timeline job={job.id} />
        <ScheduleCard job={job} />
      </div>
      <Tabs
        label="About the job"
        tabs={TABS}
        value={tab}
        onChange={(value) => show({ tab: value })}
      >
        {tab === "history" && (
          <>
            <Toolbar>
              <ChoiceFilter
                noun="status"
                options={wordOptions(STATUSES)}
                value={status}
                onChange={(value) => show({ status: value })}
              />
              <RunsLink job={job.name} status={status} className="link text-muted">
                More filters and export
              </RunsLink>
            </Toolbar>
            <Card flush>
              <RunsTable filter={{ job: job.id, status }} />
            </Card>
          </>
        )}
        {tab === "ticks" && (
          <Ledger job={job} outcome={outcome} onFilter={(value) => show({ outcome: value })} />
        )}
        {tab === "definition" && <JobDefinition job={job} />}
      </Tabs>
    </>
  );
}
