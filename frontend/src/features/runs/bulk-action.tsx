import { Ban, type LucideIcon, RotateCw, Trash2 } from "lucide-react";
import { api, type Schemas } from "@/api/client";
import { plural } from "@/lib/format";
import { Confirm, DialogButton } from "@/ui/dialog";
import { toast } from "@/ui/toast";
import type { RunFilter } from "./filter";

const AGAIN = "Each runs again with its attempts renewed, and keeps its history.";

const ACTIONS = {
  "/runs/cancel": {
    icon: Ban,
    verb: "Cancel",
    done: "Cancelled",
    noun: "unfinished run",
    effect: "Those that are running are stopped, and the others never start.",
  },
  "/runs/retry": {
    icon: RotateCw,
    verb: "Retry",
    done: "Retrying",
    noun: "finished run",
    effect: `${AGAIN} Any that succeeded will do their work a second time.`,
  },
  "/dlq/retry": {
    icon: RotateCw,
    verb: "Retry",
    done: "Retrying",
    noun: "dead letter",
    effect: AGAIN,
  },
  "/dlq/purge": {
    icon: Trash2,
    verb: "Purge",
    done: "Purged",
    noun: "dead letter",
    effect: "They are deleted for good, with their attempts and logs.",
  },
} satisfies Record<string, { icon: LucideIcon } & Record<string, unknown>>;

type Props = {
  path: keyof typeof ACTIONS;
  /** Some runs by ID, or all that match a filter. */
  on: string[] | RunFilter;
  onDone?: () => void;
};

function scopeOf(filter: RunFilter) {
  const parts = Object.entries(filter).filter(([, value]) => value);
  if (!parts.length) return "This applies to every job and queue.";
  return `This applies to every page of ${parts.map((part) => part.join(" ")).join(", ")}.`;
}

/** A button that asks first, and then says how many runs it reached. */
export function BulkAction({ path, on, onDone }: Props) {
  const { icon, verb, done, noun, effect } = ACTIONS[path];
  const byId = Array.isArray(on);
  const which = byId ? plural(on.length, noun) : `all ${noun}s`;

  async function act() {
    const body = byId ? { ids: on } : { ...on, status: on.status?.split(","), all: true };
    const { count } = await api.post(path, { body: body as Schemas["Selection"] });
    toast.success(`${done} ${plural(count, "run")}`);
    onDone?.();
  }

  const ask = (close: () => void) => (
    <Confirm
      title={`${verb} ${which}${!byId && Object.values(on).some(Boolean) ? " that match" : ""}?`}
      confirm={`${verb} ${which}`}
      onConfirm={act}
      onClose={close}
    >
      {!byId && scopeOf(on)} {effect}
    </Confirm>
  );
  return (
    <DialogButton icon={icon} disabled={byId && !on.length} dialog={ask}>
      {byId ? verb : `${verb} all`}
    </DialogButton>
  );
}
