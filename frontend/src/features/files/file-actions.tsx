import { Download, Upload } from "lucide-react";
import { api } from "@/api/client";
import { saveFile } from "@/lib/download";
import { useAction } from "@/ui/action";
import { buttonClass } from "@/ui/button";
import { DialogButton } from "@/ui/dialog";
import { Menu, MenuItem } from "@/ui/menu";
import { ImportDialog } from "./import-dialog";

export function FileActions() {
  const save = useAction(async (format: "yaml" | "json") =>
    saveFile(`taskflow.${format}`, await api.blob("/export", { query: { format } })),
  );
  return (
    <>
      <Menu
        label="Export"
        className={`${buttonClass()} relative`}
        trigger={
          <>
            <Download />
            <span aria-hidden>Export</span>
          </>
        }
      >
        <MenuItem onSelect={() => save.mutate("yaml")}>Everything, as YAML</MenuItem>
        <MenuItem onSelect={() => save.mutate("json")}>Everything, as JSON</MenuItem>
      </Menu>
      <DialogButton icon={Upload} dialog={(close) => <ImportDialog onClose={close} />}>
        Import
      </DialogButton>
    </>
  );
}
