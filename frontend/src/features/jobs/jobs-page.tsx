import { getRouteApi, useNavigate } from "@tanstack/react-router";
import { Plus } from "lucide-react";
import { type Paging, useApi, usePaged } from "@/api/queries";
import { FileActions } from "@/features/files/file-actions";
import { Can } from "@/ui/can";
import { DialogButton } from "@/ui/dialog";
import { CheckboxField, wordOptions } from "@/ui/fields";
import { ChoiceFilter, SearchInput } from "@/ui/filters";
import { JobIcon } from "@/ui/icons";
import { Card, Page, Toolbar } from "@/ui/layout";
import { hrefs } from "@/ui/links";
import { Empty, Loaded } from "@/ui/states";
import { Table } from "@/ui/table";
import { COLUMNS } from "./columns";
import { JobDialog } from "./form/job-dialog";
import type { Job } from "./job";

const route = getRouteApi("/jobs/");

export function JobsPage() {
  const search = route.useSearch();
  const { q, status, queue, group } = search;
  const navigate = useNavigate();
  const filter = (change: typeof search) =>
    navigate({ to: "/jobs", search: { ...search, ...change }, replace: true });
  const { query, paging } = usePaged("/jobs", {
    query: { q, queue, status: status as Job["status"], limit: 100 },
  });
  const queues = useApi("/queues", { query: { limit: 1000 }, lazy: true }).data?.items ?? [];
  const queueNames = new Set([...queues.map(({ name }) => name), ...(queue ? [queue] : [])]);

  return (
    <Page
      title="Jobs"
      description="What can run, and when it does."
      actions={
        <Can as="operator">
          <FileActions />
          <DialogButton
            variant="primary"
            icon={Plus}
            dialog={(close) => (
              <JobDialog
                onSaved={({ name }) => navigate({ to: hrefs.job(name) })}
                onClose={close}
              />
            )}
          >
            New job
          </DialogButton>
        </Can>
      }
    >
      <Toolbar>
        <SearchInput label="Search jobs" value={q} onChange={(text) => filter({ q: text })} />
        <ChoiceFilter
          noun="status"
          options={wordOptions(["active", "paused"])}
          value={status}
          onChange={(value) => filter({ status: value })}
        />
        <ChoiceFilter
          noun="queue"
          options={[...queueNames]}
          value={queue}
          onChange={(value) => filter({ queue: value })}
        />
        <CheckboxField
          label="Group by queue"
          checked={Boolean(group)}
          onChange={(event) => filter({ group: event.target.checked ? "queue" : "" })}
        />
      </Toolbar>
      <Loaded query={query}>
        {({ items }) =>
          group && items.length ? (
            <ByQueue jobs={items} paging={paging} />
          ) : (
            <Card flush>
              <Table
                label="Jobs"
                columns={COLUMNS}
                rows={items}
                rowId={(job) => job.id}
                paging={paging}
                empty={
                  q || status || queue ? (
                    <Empty icon={JobIcon} title="No job matches" />
                  ) : (
                    <Empty icon={JobIcon} title="No jobs yet">
                      A job calls a URL, runs a command, or calls a Python function of your app.
                    </Empty>
                  )
                }
              />
            </Card>
          )
        }
      </Loaded>
    </Page>
  );
}

function ByQueue({ jobs, paging }: { jobs: Job[]; paging: Paging }) {
  const queues = [...new Set(jobs.map((job) => job.queue))].sort();
  return queues.map((queue) => (
    <Card key={queue} flush title={queue}>
      <Table
        label={`Jobs in ${queue}`}
        columns={COLUMNS.filter(({ header }) => header !== "Queue")}
        rows={jobs.filter((job) => job.queue === queue)}
        rowId={(job) => job.id}
        paging={queue === queues.at(-1) ? paging : undefined}
        empty={null}
      />
    </Card>
  ));
}
