import { useState } from "react";
import { request, type Schemas } from "@/api/client";
import { formatCount } from "@/lib/format";
import { Dialog } from "@/ui/dialog";
import { CheckboxField, Field } from "@/ui/fields";
import { Form } from "@/ui/form";
import { toast } from "@/ui/toast";
import { Changes } from "./changes";

type Upload = { body: Blob; startPaused: boolean };
type Applied = Schemas["Applied"];

const MOST_MIB = 16;

const send = ({ body, startPaused }: Upload, dryRun: boolean) =>
  request<Applied>("post", "/import", { body, query: { dryRun, startPaused } });

/** A dry run first. What is then applied is the very bytes that it saw. */
export function ImportDialog({ onClose }: { onClose: () => void }) {
  const [file, setFile] = useState<File>();
  const [checked, setChecked] = useState<Upload & { plan: Applied }>();

  async function check(startPaused: boolean) {
    if (!file) return;
    if (file.size > MOST_MIB * 2 ** 20) throw new Error(`the file is larger than ${MOST_MIB} MiB`);
    const upload = { body: new Blob([await file.arrayBuffer()]), startPaused };
    setChecked({ ...upload, plan: await send(upload, true) });
  }

  async function apply(upload: Upload) {
    const { created, updated } = await send(upload, false);
    toast.success(`Created ${formatCount(created)} and updated ${formatCount(updated)}`);
    onClose();
  }

  return (
    <Dialog wide title={checked ? `Import ${file?.name}?` : "Import"} onClose={onClose}>
      {checked ? (
        <Form submit="Apply" onSubmit={() => apply(checked)} onCancel={onClose}>
          <Changes plan={checked.plan} />
        </Form>
      ) : (
        <Form
          submit="Show the changes"
          onSubmit={(values) => check(values.checked("startPaused"))}
          onCancel={onClose}
        >
          <Field
            name="file"
            label="File"
            hint="An export in YAML or JSON, or one of TaskQ's. Nothing changes until you apply it."
          >
            {(props) => (
              <input
                {...props}
                type="file"
                required
                className="control file:mr-3 file:font-medium file:text-accent"
                onChange={(event) => setFile(event.target.files?.[0])}
              />
            )}
          </Field>
          <CheckboxField name="startPaused" label="Pause the jobs that it creates" />
        </Form>
      )}
    </Dialog>
  );
}
