import { Outlet, useLocation, useNavigate } from "@tanstack/react-router";
import { Lock } from "lucide-react";
import { Can } from "@/ui/can";
import { Page } from "@/ui/layout";
import { Empty } from "@/ui/states";
import { Tabs } from "@/ui/tabs";

/** Each is a file in `routes/`, named `admin.<tab>.tsx`. */
const TABS = [
  { value: "/admin/users", label: "Users" },
  { value: "/admin/keys", label: "Keys" },
  { value: "/admin/secrets", label: "Secrets" },
  { value: "/admin/alerts", label: "Alerts" },
  { value: "/admin/defaults", label: "Defaults" },
  { value: "/admin/doctor", label: "Doctor" },
  { value: "/admin/audit", label: "Audit" },
] as const;

export function AdminPage() {
  const { pathname } = useLocation();
  const navigate = useNavigate();
  const tab = TABS.find(({ value }) => pathname.startsWith(value)) ?? TABS[0];
  return (
    <Page title="Admin">
      <Can as="admin" otherwise={<Empty icon={Lock} title="This page is for admins" />}>
        <Tabs label="Admin" tabs={TABS} value={tab.value} onChange={(to) => navigate({ to })}>
          <Outlet />
        </Tabs>
      </Can>
    </Page>
  );
}
