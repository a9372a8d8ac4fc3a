import { getRouteApi } from "@tanstack/react-router";
import { useApi } from "@/api/queries";
import { BulkAction } from "@/features/runs/bulk-action";
import { NameFilters } from "@/features/runs/name-filters";
import { Can } from "@/ui/can";
import { Page, Toolbar } from "@/ui/layout";
import { PageLink } from "@/ui/links";
import { Tabs } from "@/ui/tabs";
import { GroupCard } from "./group-card";
import { Groups } from "./groups";
import { Letters } from "./letters";
import { Replays } from "./replays";

const route = getRouteApi("/dead-letters");

const TABS = [
  { value: "groups", label: "By error" },
  { value: "runs", label: "Every run" },
] as const;

export function DeadLettersPage() {
  const { view, ...filter } = route.useSearch();
  const { group } = filter;
  const navigate = route.useNavigate();
  const change = (search: object) => navigate({ search: (old) => ({ ...old, ...search }) });
  const any = useApi("/dlq", { query: { ...filter, limit: 1 } });

  return (
    <Page
      title={group ? `Group ${group}` : "Dead letters"}
      parent={group && <PageLink to="/dead-letters">Dead letters</PageLink>}
      description="Runs that failed for good. They stay until someone retries or purges them."
      actions={
        Boolean(any.data?.items.length) && (
          <Can as="operator">
            <BulkAction path="/dlq/retry" on={filter} />
            <BulkAction path="/dlq/purge" on={filter} />
          </Can>
        )
      }
    >
      {group && <GroupCard id={group} />}
      <Replays group={group} />
      {group ? (
        <Letters filter={filter} />
      ) : (
        <Tabs
          label="Dead letters"
          tabs={TABS}
          value={view === "runs" ? "runs" : "groups"}
          onChange={(tab) => change({ view: tab === "runs" ? tab : undefined })}
        >
          <Toolbar>
            <NameFilters filter={filter} onChange={change} />
          </Toolbar>
          {view === "runs" ? <Letters filter={filter} /> : <Groups filter={filter} />}
        </Tabs>
      )}
    </Page>
  );
}
