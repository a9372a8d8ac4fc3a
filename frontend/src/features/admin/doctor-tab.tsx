import { RefreshCw } from "lucide-react";
import type { Schemas } from "@/api/client";
import { useApi } from "@/api/queries";
import { sentence } from "@/lib/format";
import { Badge } from "@/ui/badge";
import { Button } from "@/ui/button";
import { Card } from "@/ui/layout";
import { Loaded } from "@/ui/states";

type Finding = Schemas["Finding"];

/** The worst first. */
const SEVERITIES = [
  { severity: "problem", label: "Problem", tone: "danger" },
  { severity: "warning", label: "Warning", tone: "warn" },
  { severity: "ok", label: "OK", tone: "ok" },
] as const;

export function DoctorTab() {
  const query = useApi("/doctor", { lazy: true });
  return (
    <Card
      flush
      title="Doctor"
      actions={
        <Button icon={RefreshCw} busy={query.isFetching} onClick={() => query.refetch()}>
          Check again
        </Button>
      }
    >
      <Loaded query={query}>{({ findings }) => <Findings findings={findings} />}</Loaded>
    </Card>
  );
}

function Findings({ findings }: { findings: Finding[] }) {
  return (
    <ul aria-label="Findings" className="divide-y">
      {SEVERITIES.flatMap(({ severity, label, tone }) =>
        findings
          .filter((finding) => finding.severity === severity)
          .map(({ check, message, remedy }) => (
            <li
              key={message}
              className="grid grid-cols-[4.5rem_1fr] gap-x-3 gap-y-1 px-4 py-2.5 sm:grid-cols-[4.5rem_7rem_1fr]"
            >
              <span>
                <Badge tone={tone}>{label}</Badge>
              </span>
              <span className="font-medium">{sentence(check)}</span>
              <div className="wrap-anywhere col-span-2 sm:col-span-1">
                <p>{message}</p>
                {remedy && <p className="text-muted">{remedy}</p>}
              </div>
            </li>
          )),
      )}
    </ul>
  );
}
