import { usePaged } from "@/api/queries";
import { RunIcon } from "@/ui/icons";
import { Empty } from "@/ui/states";
import { PagedTable } from "@/ui/table";
import { COLUMNS } from "./columns";
import { queryOf, type RunFilter } from "./filter";

type Props = {
  filter?: RunFilter;
  limit?: number;
  /** Only the newest runs, in fewer columns. */
  compact?: boolean;
};

/** Runs, newest first, for a page that is about something else. Put it in a `<Card flush>`. */
export function RunsTable({ filter = {}, limit = 25, compact }: Props) {
  const list = usePaged("/runs", { query: { ...queryOf(filter), limit } });
  const { id, status, job, error, queue, trigger, attempts, duration, created } = COLUMNS;
  const details = compact ? [] : [queue, trigger, attempts];
  return (
    <PagedTable
      list={compact ? { query: list.query } : list}
      label="Runs"
      columns={[id, status, filter.job ? error : job, ...details, duration, created]}
      rowId={(run) => run.id}
      empty={<Empty icon={RunIcon} title={filter.status ? "No runs match" : "No runs yet"} />}
    />
  );
}
