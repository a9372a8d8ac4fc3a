import { Plus } from "lucide-react";
import { DialogButton, type RenderDialog } from "@/ui/dialog";
import { Card } from "@/ui/layout";
import { type PagedProps, PagedTable } from "@/ui/table";

type Props<Row> = PagedProps<Row> & {
  title?: string;
  /** The label of the button that opens `dialog`. */
  add: string;
  dialog: RenderDialog;
};

/** A list that an admin adds to. */
export function ListCard<Row>({ title, add, dialog, ...table }: Props<Row>) {
  const button = (
    <DialogButton variant="primary" icon={Plus} dialog={dialog}>
      {add}
    </DialogButton>
  );
  return (
    <Card flush title={title ?? table.label} actions={button}>
      <PagedTable {...table} />
    </Card>
  );
}
