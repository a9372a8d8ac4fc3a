import clsx from "clsx";
import { ChevronLeft, ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import type { Paged, Paging } from "@/api/queries";
import { Button } from "./button";
import type { Selection } from "./selection";
import { Loaded } from "./states";

const FROM = { sm: "max-sm:hidden", md: "max-md:hidden", lg: "max-lg:hidden", xl: "max-xl:hidden" };

export type Column<Row> = {
  header: string;
  cell: (row: Row) => ReactNode;
  align?: "right";
  /** Left out on screens narrower than this. */
  from?: keyof typeof FROM;
  /** The header is for screen readers only. */
  unlabelled?: boolean;
  className?: string;
};

export const actionsColumn = <Row,>(cell: Column<Row>["cell"]): Column<Row> => ({
  header: "Actions",
  unlabelled: true,
  align: "right",
  className: "w-0 max-sm:pl-0",
  cell,
});

type Props<Row> = {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  rowId: (row: Row) => string;
  empty: ReactNode;
  selection?: Selection;
  paging?: Paging;
};

const cellClass = <Row,>({ align, from, className }: Column<Row>) =>
  clsx(
    "whitespace-nowrap px-3 first:pl-4",
    align && "text-right tabular-nums",
    from && FROM[from],
    className,
  );

/** Put it in a `<Card flush>`. */
export function Table<Row>({ label, columns, rows, rowId, empty, selection, paging }: Props<Row>) {
  const table = (
    <section
      aria-label={`${label} table`}
      tabIndex={0}
      className="relative overflow-x-auto -outline-offset-2"
    >
      <table aria-label={label} className="w-full">
        <thead>
          <tr className="h-9 text-left text-muted text-xs">
            {selection && (
              <th className="w-8 pl-4">
                <Tick label="Select all" ids={rows.map(rowId)} selection={selection} />
              </th>
            )}
            {columns.map((column) => (
              <th
                key={column.header}
                scope="col"
                className={clsx("font-medium", cellClass(column))}
              >
                <span className={clsx(column.unlabelled && "sr-only")}>{column.header}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => {
            const id = rowId(row);
            return (
              <tr
                key={id}
                className={clsx(
                  "h-10 border-t",
                  selection?.ids.includes(id) ? "bg-accent/6" : "hover:bg-raised/50",
                )}
              >
                {selection && (
                  <td className="pl-4">
                    <Tick label={`Select ${id}`} ids={[id]} selection={selection} />
                  </td>
                )}
                {columns.map((column) => (
                  <td key={column.header} className={clsx("py-1.5", cellClass(column))}>
                    {column.cell(row)}
                  </td>
                ))}
              </tr>
            );
          })}
        </tbody>
      </table>
    </section>
  );
  return (
    <>
      {rows.length ? table : empty}
      {paging && <Pager label={label} paging={paging} />}
    </>
  );
}

export type PagedProps<Row> = Omit<Props<Row>, "rows" | "paging"> & { list: Paged<Row> };

/** The table of what `usePaged` gives, with its loading and error states. */
export function PagedTable<Row>({ list: { query, paging }, ...table }: PagedProps<Row>) {
  return (
    <Loaded query={query}>
      {({ items }) => <Table {...table} rows={items} paging={paging} />}
    </Loaded>
  );
}

function Tick({ label, ids, selection }: { label: string; ids: string[]; selection: Selection }) {
  const others = selection.ids.filter((id) => !ids.includes(id));
  const count = selection.ids.length - others.length;
  return (
    <input
      type="checkbox"
      aria-label={label}
      className="block size-4"
      checked={count === ids.length}
      ref={(box) => {
        if (box) box.indeterminate = count > 0 && count < ids.length;
      }}
      onChange={(event) => selection.set(event.target.checked ? [...others, ...ids] : others)}
    />
  );
}

export function Pager({
  label,
  paging: { number, previous, next },
}: {
  label: string;
  paging: Paging;
}) {
  if (!previous && !next) return null;
  return (
    <nav aria-label={`Pages of ${label}`} className="flex items-center gap-2 border-t px-4 py-2">
      <span className="mr-auto text-muted text-xs">Page {number}</span>
      <Button small icon={ChevronLeft} disabled={!previous} onClick={previous}>
        Previous
      </Button>
      <Button small disabled={!next} onClick={next}>
        Next
        <ChevronRight />
      </Button>
    </nav>
  );
}
