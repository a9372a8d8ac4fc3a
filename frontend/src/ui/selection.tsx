import { X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { usePauseRefresh } from "@/api/live";
import { formatCount } from "@/lib/format";
import { IconButton } from "./button";

export type Selection = { ids: string[]; set: (ids: string[]) => void; clear: () => void };

/** Among the rows on show, so that no action reaches a row out of sight. Pauses live refresh. */
export function useSelection(shownIds: string[] = []): Selection {
  const [chosen, set] = useState<string[]>([]);
  const ids = chosen.filter((id) => shownIds.includes(id));
  if (ids.length < chosen.length) set(ids);
  usePauseRefresh(ids.length > 0);
  return { ids, set, clear: () => set([]) };
}

/** The bulk actions. It floats, so that rows do not move under the pointer when it appears. */
export function SelectionBar({
  selection,
  children,
}: {
  selection: Selection;
  children: ReactNode;
}) {
  if (!selection.ids.length) return null;
  return (
    <section
      aria-label="Selection"
      className="fixed inset-x-3 bottom-6 z-20 mx-auto flex w-fit flex-wrap items-center gap-2 rounded-xl border border-edge bg-surface py-2 pr-2 pl-4 shadow-xl"
    >
      <span role="status" className="mr-2 font-medium">
        {formatCount(selection.ids.length)} selected
      </span>
      {children}
      <IconButton icon={X} label="Clear the selection" onClick={selection.clear} />
    </section>
  );
}
