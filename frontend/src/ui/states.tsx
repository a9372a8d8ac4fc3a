import type { UseQueryResult } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import clsx from "clsx";
import { CircleAlert, Compass, Inbox, Info, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { ApiError } from "@/api/client";
import { hrefs } from "@/ui/links";
import { Button, buttonClass } from "./button";
import { TEXT } from "./tone";

export function Loading() {
  return (
    <div
      role="status"
      aria-label="Loading"
      data-loading
      className="grid gap-4 p-4 motion-safe:animate-pulse"
    >
      {["w-2/3", "w-full", "w-5/6"].map((width) => (
        <div key={width} className={clsx("h-4 rounded bg-raised", width)} />
      ))}
    </div>
  );
}

type EmptyProps = { icon?: LucideIcon; title: string; children?: ReactNode; action?: ReactNode };

export function Empty({ icon: Icon = Inbox, title, children, action }: EmptyProps) {
  return (
    <div className="grid justify-items-center gap-1 px-6 py-12 text-center">
      <span className="mb-2 rounded-lg border bg-raised p-2.5 text-muted">
        <Icon />
      </span>
      <p className="font-medium">{title}</p>
      {children && (
        <div className="wrap-anywhere max-w-md text-muted first-letter:uppercase">{children}</div>
      )}
      {action && <div className="mt-3">{action}</div>}
    </div>
  );
}

const isMissing = (error: unknown) => error instanceof ApiError && error.status === 404;

export function ErrorState({ error, retry }: { error: unknown; retry?: () => void }) {
  return (
    <div role="alert">
      <Empty
        icon={CircleAlert}
        title={isMissing(error) ? "Not found" : "This could not be loaded"}
        action={retry && !isMissing(error) && <Button onClick={() => retry()}>Try again</Button>}
      >
        {error instanceof Error ? error.message : String(error)}
      </Empty>
    </div>
  );
}

export function NotFound() {
  return (
    <Empty
      icon={Compass}
      title="There is no such page"
      action={
        <Link to={hrefs.overview} className={buttonClass()}>
          Go to the overview
        </Link>
      }
    />
  );
}

export function Notice({
  tone = "info",
  children,
}: {
  tone?: "info" | "warn" | "danger";
  children: ReactNode;
}) {
  const Icon = { info: Info, warn: TriangleAlert, danger: CircleAlert }[tone];
  return (
    <div
      role={tone === "danger" ? "alert" : "status"}
      className={clsx(
        "flex gap-2 rounded-md border border-current/25 bg-current/8 px-3 py-2",
        TEXT[tone],
      )}
    >
      <Icon className="mt-0.5" />
      <div className="wrap-anywhere min-w-0 flex-1 text-ink first-letter:uppercase">{children}</div>
    </div>
  );
}

/** Loading, then an error or the data. A failed refresh keeps the data, and says that it is old. */
export function Loaded<T>({
  query,
  children,
}: {
  query: UseQueryResult<T>;
  children: (data: T) => ReactNode;
}) {
  const { data, error, refetch } = query;
  if (error && (data === undefined || isMissing(error)))
    return <ErrorState error={error} retry={refetch} />;
  if (data === undefined) return <Loading />;
  return (
    <>
      {error && (
        <p role="status" className="px-4 py-2 text-warn text-xs">
          Not up to date: {error.message}
        </p>
      )}
      {children(data)}
    </>
  );
}
