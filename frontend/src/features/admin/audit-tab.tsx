import { getRouteApi, useNavigate } from "@tanstack/react-router";
import { ScrollText } from "lucide-react";
import { useState } from "react";
import type { Schemas } from "@/api/client";
import { usePaged } from "@/api/queries";
import { plural } from "@/lib/format";
import { JsonView } from "@/ui/code";
import { Dialog } from "@/ui/dialog";
import { wordOptions } from "@/ui/fields";
import { ChoiceFilter, SearchInput } from "@/ui/filters";
import { Card, Facts } from "@/ui/layout";
import { Empty } from "@/ui/states";
import { type Column, PagedTable } from "@/ui/table";
import { Time } from "@/ui/values";

type Entry = Schemas["AuditEntry"];

const route = getRouteApi("/admin/audit");

const KINDS = "job schedule queue run workflow replay user key secret alert defaults".split(" ");

/** The fields that an update changed, or how many runs a bulk action reached. */
function summary({ before, after }: Entry) {
  if (before && after) return Object.keys(after).join(", ");
  const { count } = (after ?? {}) as { count?: number };
  return count && plural(count, "run");
}

const columns = (open: (entry: Entry) => void): Column<Entry>[] => [
  { header: "When", from: "sm", cell: ({ at }) => <Time at={at} /> },
  { header: "Who", cell: ({ actor }) => actor, className: "max-w-24 truncate sm:max-w-56" },
  {
    header: "Action",
    cell: (entry) => (
      <button
        type="button"
        className="font-mono text-accent text-xs hover:underline"
        onClick={() => open(entry)}
      >
        {entry.action}
      </button>
    ),
  },
  {
    header: "Subject",
    cell: ({ subject }) => <span className="font-medium">{subject}</span>,
    className: "max-w-28 truncate sm:max-w-64",
  },
  { header: "Change", from: "lg", cell: summary, className: "max-w-72 truncate text-muted" },
];

/** The instant at which a local day ends. */
function endOf(day?: string) {
  const end = new Date(`${day}T24:00`);
  return Number.isNaN(end.getTime()) ? undefined : end.toISOString();
}

export function AuditTab() {
  const search = route.useSearch();
  const { q, action, until } = search;
  const navigate = useNavigate();
  const filter = (change: typeof search) =>
    navigate({ to: "/admin/audit", search: { ...search, ...change }, replace: true });
  const list = usePaged("/audit", { query: { q, action, until: endOf(until) } });
  const [opened, setOpened] = useState<Entry>();
  const kinds = [...new Set([...KINDS, ...(action ? [action] : [])])];
  return (
    <Card
      flush
      title="Audit log"
      actions={
        <>
          <SearchInput label="Who, action or subject" value={q} onChange={(q) => filter({ q })} />
          <ChoiceFilter
            noun="kind"
            options={wordOptions(kinds)}
            value={action}
            onChange={(kind) => filter({ action: kind })}
          />
          <label className="flex items-center gap-2 text-muted">
            Up to
            <input
              type="date"
              className="control w-auto"
              defaultValue={until}
              onChange={({ target }) => target.validity.valid && filter({ until: target.value })}
              min="1971-01-01"
              max="8999-01-01"
            />
          </label>
        </>
      }
    >
      <PagedTable
        list={list}
        label="Audit log"
        columns={columns(setOpened)}
        rowId={(entry) => entry.id}
        empty={
          q || action || until ? (
            <Empty icon={ScrollText} title="No entry matches">
              The search looks for whole words.
            </Empty>
          ) : (
            <Empty icon={ScrollText} title="Nothing has been changed yet" />
          )
        }
      />
      {opened && <EntryDialog entry={opened} onClose={() => setOpened(undefined)} />}
    </Card>
  );
}

function EntryDialog({ entry, onClose }: { entry: Entry; onClose: () => void }) {
  const sides = Object.entries({ Before: entry.before, After: entry.after });
  return (
    <Dialog wide title={`${entry.action} ${entry.subject}`} onClose={onClose}>
      <div className="grid gap-4">
        <Facts facts={{ Who: entry.actor, When: <Time at={entry.at} /> }} />
        <div className="grid items-start gap-4 empty:hidden sm:auto-cols-fr sm:grid-flow-col">
          {sides
            .filter(([, value]) => value != null)
            .map(([side, value]) => (
              <div key={side} className="grid min-w-0 gap-1">
                <h3 className="font-medium">{side}</h3>
                <JsonView label={side.toLowerCase()} value={value} />
              </div>
            ))}
        </div>
      </div>
    </Dialog>
  );
}
