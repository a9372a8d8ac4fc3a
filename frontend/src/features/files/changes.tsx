import type { Schemas } from "@/api/client";
import { formatCount } from "@/lib/format";
import { Badge, StatusBadge } from "@/ui/badge";
import { Notice } from "@/ui/states";

/** What a dry run found. */
export function Changes({ plan }: { plan: Schemas["Applied"] }) {
  const { created, updated, unchanged, items, notes } = plan;
  const changes = items.filter(({ action }) => action !== "unchanged");
  return (
    <>
      <p role="status">
        <span className="font-medium">
          {formatCount(created)} to create, {formatCount(updated)} to update,{" "}
          {formatCount(unchanged)} unchanged.
        </span>{" "}
        <span className="text-muted">Jobs and queues that are not in the file are left alone.</span>
      </p>
      {notes.length > 0 && (
        <Notice tone="warn">
          {notes.map(({ about, message }) => (
            <div key={`${about} ${message}`} className="first-letter:normal-case">
              <span className="inline-block font-medium">{about}</span>: {message}
            </div>
          ))}
        </Notice>
      )}
      {changes.length > 0 && (
        <ul
          aria-label="Changes"
          tabIndex={0}
          className="max-h-[45vh] divide-y overflow-y-auto rounded-md border"
        >
          {changes.map((change) => (
            <Change key={`${change.kind} ${change.name}`} {...change} />
          ))}
        </ul>
      )}
    </>
  );
}

function Change({ kind, name, action, paused, differences }: Schemas["Change"]) {
  return (
    <li className="wrap-anywhere grid gap-1.5 px-3 py-2">
      <div className="flex flex-wrap items-center gap-2">
        <Badge tone={action === "create" ? "ok" : "info"}>
          {action === "create" ? "Create" : "Update"}
        </Badge>
        <span className="text-muted">{kind}</span>
        <span className="font-medium">{name}</span>
        {paused && <StatusBadge status="paused" />}
      </div>
      {differences.map(({ field, before, after }) => (
        <div key={field} className="grid font-mono text-xs">
          {before != null && (
            <del className="text-danger no-underline">
              - {field}: {JSON.stringify(before)}
            </del>
          )}
          {after != null && (
            <ins className="text-ok no-underline">
              + {field}: {JSON.stringify(after)}
            </ins>
          )}
        </div>
      ))}
    </li>
  );
}
