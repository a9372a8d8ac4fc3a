import { useNavigate, useSearch } from "@tanstack/react-router";
import type { Schemas } from "@/api/client";
import { usePaged } from "@/api/queries";
import { StatusBadge } from "@/ui/badge";
import { wordOptions } from "@/ui/fields";
import { WorkflowIcon } from "@/ui/icons";
import { Card, Page } from "@/ui/layout";
import { WorkflowLink } from "@/ui/links";
import { Empty } from "@/ui/states";
import { type Column, PagedTable } from "@/ui/table";
import { Tabs } from "@/ui/tabs";
import { Time } from "@/ui/values";
import { Progress } from "./progress";
import { WorkflowDuration } from "./workflow-duration";

const STATUSES = ["running", "succeeded", "failed", "cancelled"] as const;
const TABS = wordOptions(["all", ...STATUSES]);

const COLUMNS: Column<Schemas["WorkflowSummary"]>[] = [
  {
    header: "Workflow",
    className: "w-full min-w-28 max-w-0 truncate",
    cell: ({ id, name }) => (
      <WorkflowLink workflow={id} className="link font-medium">
        <span className="mr-2.5 font-mono font-normal text-accent">{id}</span>
        {name}
      </WorkflowLink>
    ),
  },
  { header: "Status", cell: ({ status }) => <StatusBadge status={status} /> },
  {
    header: "Runs",
    from: "sm",
    className: "min-w-72",
    cell: ({ counts }) => <Progress counts={counts} inColumn />,
  },
  {
    header: "Duration",
    align: "right",
    from: "md",
    cell: (workflow) => <WorkflowDuration workflow={workflow} />,
  },
  { header: "Created", align: "right", cell: ({ createdAt }) => <Time at={createdAt} relative /> },
];

export function WorkflowsPage() {
  const search = useSearch({ from: "/workflows/" });
  const navigate = useNavigate({ from: "/workflows/" });
  const status = STATUSES.find((each) => each === search.status);
  const list = usePaged("/workflows", { query: { status, limit: 25 } });
  return (
    <Page title="Workflows" description="Runs that wait for each other.">
      <Tabs
        label="Status"
        tabs={TABS}
        value={status ?? "all"}
        onChange={(chosen) => navigate({ search: chosen === "all" ? {} : { status: chosen } })}
      >
        <Card flush>
          <PagedTable
            list={list}
            label="Workflows"
            columns={COLUMNS}
            rowId={({ id }) => id}
            empty={
              <Empty icon={WorkflowIcon} title={status ? "No workflows match" : "No workflows yet"}>
                Submit one from Python, or with <code>taskflow workflows submit</code>.
              </Empty>
            }
          />
        </Card>
      </Tabs>
    </Page>
  );
}
