import { Plus, X } from "lucide-react";
import { useState } from "react";
import { Button, IconButton } from "./button";
import { FieldNote } from "./fields";
import { useFieldError } from "./form";

type Props = { label: string; name: string; hint?: string; defaultItems?: string[] };

/** Texts that each stay exactly as typed, such as arguments. Read it with `values.json(name)`. */
export function ListField({ label, name, hint, defaultItems = [] }: Props) {
  const [rows, setRows] = useState(() => defaultItems.map((text, id) => ({ id, text })));
  const add = () => setRows([...rows, { id: (rows.at(-1)?.id ?? 0) + 1, text: "" }]);
  return (
    <fieldset className="grid min-w-0 justify-items-start gap-1.5">
      <legend className="mb-1 font-medium">{label}</legend>
      <input type="hidden" name={name} value={JSON.stringify(rows.map((row) => row.text))} />
      {rows.map(({ id, text }, index) => (
        <div key={id} className="flex w-full items-center gap-1.5">
          <textarea
            aria-label={`${label}: ${index + 1}`}
            rows={1}
            className="control field-sizing-content resize-none font-mono"
            spellCheck={false}
            autoCapitalize="off"
            value={text}
            onChange={(event) => setRows(rows.with(index, { id, text: event.target.value }))}
          />
          <IconButton
            icon={X}
            label={`${label}: remove ${index + 1}`}
            onClick={() => setRows(rows.toSpliced(index, 1))}
          />
        </div>
      ))}
      <Button small icon={Plus} aria-label={`Add to ${label}`} onClick={add}>
        Add
      </Button>
      <FieldNote error={useFieldError(name)} hint={hint} />
    </fieldset>
  );
}
