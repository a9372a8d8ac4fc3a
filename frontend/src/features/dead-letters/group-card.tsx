import { useApi } from "@/api/queries";
import { Card, Facts } from "@/ui/layout";
import { JobLink, RunLink } from "@/ui/links";
import { Count, Time } from "@/ui/values";
import { ReplayButton } from "./replay-button";

/** An emptied group is gone, and the list below says so. */
export function GroupCard({ id }: { id: string }) {
  const { data: group, error } = useApi("/dlq/groups/{group}", { path: { group: id } });
  if (!group || error) return null;
  return (
    <Card title={group.pattern || `Group ${id}`} actions={<ReplayButton group={group} />}>
      <Facts
        facts={{
          Job: <JobLink job={group.jobId}>{group.job}</JobLink>,
          "Raised by": group.location,
          Code: group.code,
          Runs: <Count value={group.count} />,
          "First seen": <Time at={group.firstSeenAt} />,
          "Last seen": <Time at={group.lastSeenAt} />,
          Example: (
            <RunLink run={group.exampleRunId} className="link">
              {group.exampleError ?? `Run ${group.exampleRunId}`}
            </RunLink>
          ),
        }}
      />
    </Card>
  );
}
