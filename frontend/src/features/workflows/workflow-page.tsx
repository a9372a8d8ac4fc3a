import { useNavigate, useParams, useSearch } from "@tanstack/react-router";
import { Ban, RotateCcw } from "lucide-react";
import { useState } from "react";
import { api, type Schemas } from "@/api/client";
import { useApi } from "@/api/queries";
import { useAction } from "@/ui/action";
import { StatusBadge } from "@/ui/badge";
import { Button } from "@/ui/button";
import { Can } from "@/ui/can";
import { Confirm } from "@/ui/dialog";
import { Card, Page } from "@/ui/layout";
import { JobLink, PageLink, WorkflowLink } from "@/ui/links";
import { Loaded } from "@/ui/states";
import { type Column, Table } from "@/ui/table";
import { Blank, Time } from "@/ui/values";
import { Graph } from "./graph";
import { Progress } from "./progress";
import { StepRuns } from "./step-runs";
import { WorkflowDuration } from "./workflow-duration";

type Workflow = Schemas["Workflow"];

const ROUTE = "/workflows/$workflow";

const columnsOf = (workflow: string): Column<Schemas["Step"]>[] => [
  {
    header: "Step",
    className: "max-w-40 truncate sm:max-w-60",
    cell: ({ name }) => (
      <WorkflowLink workflow={workflow} step={name} className="link font-medium">
        {name}
      </WorkflowLink>
    ),
  },
  { header: "Status", cell: ({ status }) => <StatusBadge status={status} /> },
  {
    header: "Job",
    from: "lg",
    className: "max-w-48 truncate",
    cell: ({ job, jobId }) => <JobLink job={jobId}>{job}</JobLink>,
  },
  {
    header: "Waits for",
    from: "md",
    className: "w-full max-w-0 truncate text-muted",
    cell: ({ after, when }) =>
      after.length ? (
        `${after.join(", ")} to ${when === "finished" ? "finish" : "succeed"}`
      ) : (
        <Blank />
      ),
  },
  {
    header: "Runs",
    className: "sm:min-w-72",
    cell: ({ counts }) => <Progress counts={counts} inColumn />,
  },
];

export function WorkflowPage() {
  const { workflow } = useParams({ from: ROUTE });
  const query = useApi("/workflows/{workflow}", { path: { workflow } });
  return <Loaded query={query}>{(found) => <Details key={found.id} workflow={found} />}</Loaded>;
}

function Details({ workflow }: { workflow: Workflow }) {
  const { id, steps } = workflow;
  const search = useSearch({ from: ROUTE });
  const navigate = useNavigate({ from: ROUTE });
  const chosen =
    steps.find(({ name }) => name === search.step) ?? steps.find(({ counts }) => counts.failed);
  return (
    <Page
      title={workflow.name}
      parent={<PageLink to="/workflows">Workflows</PageLink>}
      badge={<StatusBadge status={workflow.status} />}
      description={
        <>
          Workflow {id} · submitted <Time at={workflow.createdAt} relative /> ·{" "}
          {workflow.finishedAt ? "took" : "running for"} <WorkflowDuration workflow={workflow} />
        </>
      }
      actions={
        <Can as="operator">
          <Actions workflow={workflow} />
        </Can>
      }
    >
      <Progress counts={workflow.counts} />
      <Card flush>
        <Graph
          steps={steps}
          chosen={chosen?.name}
          onChoose={(step) => navigate({ search: { step }, replace: true, resetScroll: false })}
        />
      </Card>
      {chosen && <StepRuns key={chosen.name} workflow={id} step={chosen} />}
      <Card flush title="Steps">
        <Table
          label="Steps"
          columns={columnsOf(id)}
          rows={steps}
          rowId={({ name }) => name}
          empty={null}
        />
      </Card>
    </Page>
  );
}

function Actions({ workflow: { id, name, status, counts } }: { workflow: Workflow }) {
  const path = { workflow: id };
  const [isCancelling, setCancelling] = useState(false);
  const retry = useAction(
    () => api.post("/workflows/{workflow}/retry", { path }),
    `Retrying ${name}`,
  );
  return (
    <>
      {Boolean(counts.failed || counts.cancelled) && (
        <Button icon={RotateCcw} disabled={retry.isPending} onClick={() => retry.mutate()}>
          Retry
        </Button>
      )}
      {status === "running" && (
        <Button icon={Ban} onClick={() => setCancelling(true)}>
          Cancel
        </Button>
      )}
      {isCancelling && (
        <Confirm
          title={`Cancel ${name}?`}
          confirm="Cancel workflow"
          onConfirm={() => api.post("/workflows/{workflow}/cancel", { path })}
          onClose={() => setCancelling(false)}
        >
          Its running runs are stopped and no further step starts, not even those for clean-up.
        </Confirm>
      )}
    </>
  );
}
