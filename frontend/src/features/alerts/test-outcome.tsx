import type { Schemas } from "@/api/client";
import { Badge } from "@/ui/badge";
import { Dialog } from "@/ui/dialog";
import { RunLink } from "@/ui/links";
import { CHANNELS } from "./rule";

type Props = { rule: string; test: Schemas["AlertTest"]; onClose: () => void };

function Verdict({ status }: { status: string }) {
  if (status === "succeeded") return <Badge tone="ok">Delivered</Badge>;
  if (["dead_lettered", "cancelled"].includes(status)) return <Badge tone="danger">Failed</Badge>;
  return <Badge tone="warn">Not sent yet: see its run</Badge>;
}

export function TestOutcome({ rule, test, onClose }: Props) {
  return (
    <Dialog title={`Test of ${rule}`} onClose={onClose}>
      <ul className="grid grid-cols-1 gap-3">
        {test.deliveries.map(({ runId, channel, to, status, error }) => (
          <li key={runId} className="grid grid-cols-1 gap-1 border-t pt-3">
            <div className="flex items-center gap-2">
              <span className="font-medium">{CHANNELS[channel].label}</span>
              <Verdict status={status} />
              <RunLink run={runId} className="link ml-auto">
                Run {runId}
              </RunLink>
            </div>
            <p className="truncate font-mono text-muted text-xs">{to}</p>
            {error && <p className="wrap-anywhere text-danger">{error}</p>}
          </li>
        ))}
      </ul>
    </Dialog>
  );
}
