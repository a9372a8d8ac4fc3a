import clsx from "clsx";
import type { ReactNode } from "react";
import { TEXT, type Tone } from "./tone";

type PageProps = {
  title: string;
  /** A link to the list that this page belongs to. */
  parent?: ReactNode;
  badge?: ReactNode;
  description?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
};

/** The root of every page: its header and the tab's title, then its children in a column. */
export function Page({ title, parent, badge, description, actions, children }: PageProps) {
  return (
    <div className="grid grid-cols-1 gap-4">
      <title>{`${title} · TaskFlow`}</title>
      <header className="flex flex-wrap items-center justify-between gap-x-6 gap-y-3">
        <div className="min-w-0">
          <div className="flex min-h-8 flex-wrap items-center gap-x-2.5">
            {parent && (
              <span className="text-lg text-muted">
                {parent}
                <span className="ml-2.5">/</span>
              </span>
            )}
            <h1 className="wrap-anywhere font-semibold text-lg tracking-tight">{title}</h1>
            {badge}
          </div>
          {description && <div className="wrap-anywhere text-muted">{description}</div>}
        </div>
        {actions && <Toolbar>{actions}</Toolbar>}
      </header>
      {children}
    </div>
  );
}

export function Toolbar({ children }: { children: ReactNode }) {
  return <div className="flex flex-wrap items-center gap-2">{children}</div>;
}

type CardProps = {
  title?: string;
  actions?: ReactNode;
  /** No padding, for a table or a log. */
  flush?: boolean;
  className?: string;
  children: ReactNode;
};

export function Card({ title, actions, flush, className, children }: CardProps) {
  return (
    <section
      className={clsx("min-w-0 overflow-clip rounded-lg border bg-surface shadow-xs", className)}
    >
      {(title || actions) && (
        <div className="flex min-h-11 flex-wrap items-center justify-between gap-2 border-b px-4 py-1.5">
          {title && <h2 className="wrap-anywhere font-semibold">{title}</h2>}
          {actions && <Toolbar>{actions}</Toolbar>}
        </div>
      )}
      <div className={clsx(!flush && "p-4")}>{children}</div>
    </section>
  );
}

export function Stats({ children }: { children: ReactNode }) {
  return (
    <div className="grid grid-cols-[repeat(auto-fit,minmax(8.5rem,1fr))] gap-3">{children}</div>
  );
}

export function Stat({
  label,
  tone,
  hint,
  children,
}: {
  label: string;
  tone?: Tone;
  hint?: ReactNode;
  children: ReactNode;
}) {
  return (
    <div className="h-full rounded-lg border bg-surface px-4 py-3 shadow-xs">
      <div className="font-medium text-muted text-xs">{label}</div>
      <div
        className={clsx(
          "mt-1 font-semibold text-xl tabular-nums tracking-tight",
          tone && TEXT[tone],
        )}
      >
        {children}
      </div>
      {hint && <div className="mt-0.5 text-muted text-xs">{hint}</div>}
    </div>
  );
}

/** Names and values. One whose value is null, undefined or false is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  return (
    <dl className="grid grid-cols-[auto_1fr] gap-x-6 gap-y-2">
      {Object.entries(facts)
        .filter(([, value]) => value != null && value !== false)
        .map(([name, value]) => (
          <div key={name} className="contents">
            <dt className="text-muted">{name}</dt>
            <dd className="wrap-anywhere min-w-0">{value}</dd>
          </div>
        ))}
    </dl>
  );
}
