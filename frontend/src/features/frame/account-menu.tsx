import { ChevronsUpDown, KeyRound, LogOut, Monitor, Moon, Sun } from "lucide-react";
import { useState } from "react";
import type { Schemas } from "@/api/client";
import { token } from "@/api/token";
import { PasswordDialog } from "@/features/auth/password-dialog";
import { sentence } from "@/lib/format";
import { Menu, MenuItem, MenuSeparator } from "@/ui/menu";
import { theme } from "./theme";

const THEMES = { light: Sun, dark: Moon, system: Monitor };

export function AccountMenu({ me }: { me: Schemas["Actor"] }) {
  const [changing, setChanging] = useState(false);
  const chosen = theme.useValue();
  const name = me.email ?? me.id;
  const trigger = (
    <>
      <span className="grid size-7 shrink-0 place-items-center rounded-full bg-accent/12 font-semibold text-accent text-xs uppercase">
        {[...name][0]}
      </span>
      <span className="min-w-0 flex-1 text-xs">
        <span className="block truncate font-medium">{name}</span>
        <span className="text-muted">{sentence(me.role)}</span>
      </span>
      <ChevronsUpDown className="text-muted" />
    </>
  );
  return (
    <>
      <Menu
        label="Account"
        trigger={trigger}
        className="flex w-full items-center gap-2 rounded-md p-1.5 text-left hover:bg-raised"
      >
        {Object.entries(THEMES).map(([value, icon]) => (
          <MenuItem
            key={value}
            icon={icon}
            checked={value === chosen}
            onSelect={() => theme.set(value)}
          >
            {sentence(value)} theme
          </MenuItem>
        ))}
        <MenuSeparator />
        {me.email && (
          <MenuItem icon={KeyRound} onSelect={() => setChanging(true)}>
            Change password
          </MenuItem>
        )}
        <MenuItem icon={LogOut} onSelect={() => token.set(null)}>
          Log out
        </MenuItem>
      </Menu>
      {changing && <PasswordDialog onClose={() => setChanging(false)} />}
    </>
  );
}
