import { Plus, X } from "lucide-react";
import { useState } from "react";
import { Button, IconButton } from "./button";
import { FieldNote } from "./fields";
import { useFieldError } from "./form";

type Props = {
  label: string;
  name: string;
  hint?: string;
  defaultPairs?: Record<string, string> | null;
};

/** For headers or an environment. Read it with `values.pairs(name)`. */
export function KeyValueField({ label, name, hint, defaultPairs }: Props) {
  const [rows, setRows] = useState(() =>
    Object.entries(defaultPairs ?? {}).map(([key, value], id) => ({ id, key, value })),
  );
  const error = useFieldError(name);
  const add = () => setRows([...rows, { id: (rows.at(-1)?.id ?? 0) + 1, key: "", value: "" }]);

  return (
    <fieldset className="grid min-w-0 justify-items-start gap-1.5">
      <legend className="mb-1 font-medium">{label}</legend>
      <input
        type="hidden"
        name={name}
        value={JSON.stringify(rows.map((row) => [row.key, row.value]))}
      />
      {rows.map((row, index) => (
        <div key={row.id} className="flex w-full items-center gap-1.5">
          {(["key", "value"] as const).map((part) => (
            <input
              key={part}
              aria-label={`${label}: ${part === "key" ? "name" : part} ${index + 1}`}
              placeholder={part === "key" ? "Name" : "Value"}
              className="control font-mono"
              spellCheck={false}
              value={row[part]}
              onChange={(event) =>
                setRows(rows.with(index, { ...row, [part]: event.target.value }))
              }
            />
          ))}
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
      <FieldNote error={error} hint={hint} />
    </fieldset>
  );
}
