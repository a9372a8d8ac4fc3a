import { Link } from "@tanstack/react-router";
import clsx from "clsx";
import { type LucideIcon, Menu, X } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { connect, connection, useRoom } from "@/api/live";
import { type Role, useMe } from "@/api/session";
import { IconButton } from "@/ui/button";
import { Can } from "@/ui/can";
import {
  AdminIcon,
  DeadLetterIcon,
  JobIcon,
  OverviewIcon,
  QueueIcon,
  RunIcon,
  WorkerIcon,
  WorkflowIcon,
} from "@/ui/icons";
import { ErrorState, Loading, Notice } from "@/ui/states";
import { AccountMenu } from "./account-menu";
import { LiveSwitch } from "./live-switch";
import { Logo } from "./logo";

const PAGES: { to: string; label: string; icon: LucideIcon; role?: Role }[] = [
  { to: "/", label: "Overview", icon: OverviewIcon },
  { to: "/jobs", label: "Jobs", icon: JobIcon },
  { to: "/runs", label: "Runs", icon: RunIcon },
  { to: "/workflows", label: "Workflows", icon: WorkflowIcon },
  { to: "/queues", label: "Queues", icon: QueueIcon },
  { to: "/dead-letters", label: "Dead letters", icon: DeadLetterIcon },
  { to: "/workers", label: "Workers", icon: WorkerIcon },
  { to: "/admin", label: "Admin", icon: AdminIcon, role: "admin" },
];

export function Frame({ token, children }: { token: string; children: ReactNode }) {
  const me = useMe();
  const [isNavOpen, setNavOpen] = useState(false);
  const isOffline = connection.useValue() === "offline";
  useEffect(() => connect(token), [token]);
  useRoom("all");

  if (!me.data)
    return (
      <main>{me.error ? <ErrorState error={me.error} retry={me.refetch} /> : <Loading />}</main>
    );
  return (
    <div className="lg:pl-56">
      <a
        href="#content"
        className="fixed -top-20 left-2 z-50 rounded-md border bg-surface px-3 py-2 focus:top-2"
      >
        Skip to the content
      </a>
      <header className="sticky top-0 z-30 flex flex-col bg-surface max-lg:border-b lg:fixed lg:inset-y-0 lg:left-0 lg:w-56 lg:border-r">
        <div className="flex h-12 items-center gap-2 pr-2 pl-4 lg:mt-2 lg:h-14">
          <IconButton
            icon={isNavOpen ? X : Menu}
            label="Navigation"
            aria-expanded={isNavOpen}
            className="-ml-1.5 lg:hidden"
            onClick={() => setNavOpen(!isNavOpen)}
          />
          <Logo />
          <div className="ml-auto lg:absolute lg:inset-x-2 lg:bottom-16 lg:pl-3 lg:[&_button]:ml-auto">
            <LiveSwitch />
          </div>
        </div>
        <div className={clsx("flex flex-1 flex-col", !isNavOpen && "max-lg:hidden")}>
          <nav aria-label="Pages" className="grid gap-0.5 p-2">
            {PAGES.map(({ to, label, icon: Icon, role = "viewer" }) => (
              <Can key={to} as={role}>
                <Link
                  to={to}
                  activeOptions={{ exact: to === "/", includeSearch: false }}
                  onClick={() => setNavOpen(false)}
                  className="group flex h-8 items-center gap-2.5 rounded-md px-2.5 font-medium text-muted hover:bg-raised hover:text-ink aria-[current=page]:bg-raised aria-[current=page]:text-ink max-lg:h-10"
                >
                  <Icon className="group-aria-[current=page]:text-accent" />
                  {label}
                </Link>
              </Can>
            ))}
          </nav>
          <div className="mt-auto border-t p-1.5">
            <AccountMenu me={me.data} />
          </div>
        </div>
      </header>
      <main
        id="content"
        className="mx-auto grid max-w-[100rem] grid-cols-1 gap-4 p-4 pb-24 lg:px-7 lg:pt-5"
      >
        {isOffline && (
          <Notice tone="warn">
            Live updates are offline, so this page may be out of date. Reconnecting…
          </Notice>
        )}
        {children}
      </main>
    </div>
  );
}
