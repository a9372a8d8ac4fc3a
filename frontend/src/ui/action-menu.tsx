import { type LucideIcon, Pause, Play } from "lucide-react";
import { Fragment, useState } from "react";
import type { RenderDialog } from "./dialog";
import { Menu, MenuItem, MenuSeparator } from "./menu";

type Action = {
  label: string;
  icon: LucideIcon;
  /** Put these last: a line sets them apart. */
  danger?: boolean;
  dialog?: RenderDialog;
  onSelect?: () => void;
};

export const pauseOrResume = (isPaused: boolean) =>
  isPaused ? { label: "Resume", icon: Play } : { label: "Pause", icon: Pause };

/** What can be done with one thing. An action that is `false` is not offered. */
export function ActionMenu({ of, actions }: { of: string; actions: (Action | false)[] }) {
  const [opened, open] = useState<string>();
  const offered = actions.filter((action) => action !== false);
  const firstDanger = offered.findIndex(({ danger }) => danger);
  return (
    <>
      <Menu label={`Actions for ${of}`}>
        {offered.map(({ label, icon, danger, onSelect = () => open(label) }, index) => (
          <Fragment key={label}>
            {index > 0 && index === firstDanger && <MenuSeparator />}
            <MenuItem {...{ icon, danger, onSelect }}>{label}</MenuItem>
          </Fragment>
        ))}
      </Menu>
      {offered.find(({ label }) => label === opened)?.dialog?.(() => open(undefined))}
    </>
  );
}
