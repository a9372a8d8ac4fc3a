import { Pencil, Send, Trash2 } from "lucide-react";
import { api } from "@/api/client";
import { useAction } from "@/ui/action";
import { ActionMenu, pauseOrResume } from "@/ui/action-menu";
import { Button } from "@/ui/button";
import { Confirm } from "@/ui/dialog";
import type { Rule } from "./rule";
import { RuleDialog } from "./rule-dialog";
import { TestOutcome } from "./test-outcome";

export function RuleActions({ rule }: { rule: Rule }) {
  const { name } = rule;
  const path = { rule: name };
  const test = useAction(() => api.post("/alerts/rules/{rule}/test", { path }));
  const toggle = useAction(
    () => api.patch("/alerts/rules/{rule}", { path, body: { paused: !rule.paused } }),
    ({ paused }) => `${paused ? "Paused" : "Resumed"} ${name}`,
  );
  const edit = (close: () => void) => <RuleDialog rule={rule} onClose={close} />;
  const remove = (close: () => void) => (
    <Confirm
      title={`Remove ${name}?`}
      confirm="Remove rule"
      onConfirm={() => api.delete("/alerts/rules/{rule}", { path })}
      done={`Removed ${name}`}
      onClose={close}
    >
      Its incidents end, and its recipients hear of no new ones.
    </Confirm>
  );
  return (
    <div className="flex items-center justify-end gap-1">
      <Button
        small
        icon={Send}
        aria-label={`Test ${name}`}
        busy={test.isPending}
        onClick={() => test.mutate()}
      >
        Test
      </Button>
      <ActionMenu
        of={name}
        actions={[
          { label: "Edit", icon: Pencil, dialog: edit },
          { ...pauseOrResume(Boolean(rule.paused)), onSelect: () => toggle.mutate() },
          { label: "Remove", icon: Trash2, danger: true, dialog: remove },
        ]}
      />
      {test.data && <TestOutcome rule={name} test={test.data} onClose={test.reset} />}
    </div>
  );
}
