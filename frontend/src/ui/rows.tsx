import { Plus, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button, IconButton } from "./button";
import { FieldNote } from "./fields";
import { useFieldError } from "./form";

/** A list that a form edits. Each row has an ID, so it keeps its controls when another goes. */
export function useRows<T>(initial: T[], blank: T) {
  const [rows, setRows] = useState(() => initial.map((value, id) => ({ id, value })));
  return {
    rows,
    add: () => setRows([...rows, { id: (rows.at(-1)?.id ?? 0) + 1, value: blank }]),
    change: (id: number, value: T) =>
      setRows(rows.map((row) => (row.id === id ? { id, value } : row))),
    remove: (id: number) => setRows(rows.filter((row) => row.id !== id)),
  };
}

type Labelled = { label: string; name: string; hint?: string };

type Props<T> = Labelled & {
  initial: T[];
  blank: T;
  children: (value: T, change: (value: T) => void, number: number) => ReactNode;
};

/** Its value is its rows, as JSON. */
function RowsField<T>({ label, name, hint, initial, blank, children }: Props<T>) {
  const { rows, add, change, remove } = useRows(initial, blank);
  return (
    <fieldset className="grid min-w-0 justify-items-start gap-1.5">
      <legend className="mb-1 font-medium">{label}</legend>
      <input type="hidden" name={name} value={JSON.stringify(rows.map(({ value }) => value))} />
      {rows.map(({ id, value }, index) => (
        <div key={id} className="flex w-full items-center gap-1.5">
          {children(value, (changed) => change(id, changed), index + 1)}
          <IconButton icon={X} label={`${label}: remove ${index + 1}`} onClick={() => remove(id)} />
        </div>
      ))}
      <Button small icon={Plus} aria-label={`Add to ${label}`} onClick={add}>
        Add
      </Button>
      <FieldNote error={useFieldError(name)} hint={hint} />
    </fieldset>
  );
}

/** Texts that each stay exactly as typed, such as arguments. Read it with `values.json(name)`. */
export function ListField({ defaultItems = [], ...field }: Labelled & { defaultItems?: string[] }) {
  return (
    <RowsField {...field} initial={defaultItems} blank="">
      {(text, change, number) => (
        <textarea
          aria-label={`${field.label}: ${number}`}
          rows={1}
          className="control field-sizing-content resize-none font-mono"
          spellCheck={false}
          autoCapitalize="off"
          value={text}
          onChange={(event) => change(event.target.value)}
        />
      )}
    </RowsField>
  );
}

type PairsProps = Labelled & { defaultPairs?: Record<string, string> | null };

/** For headers or an environment. Read it with `values.pairs(name)`. */
export function KeyValueField({ defaultPairs, ...field }: PairsProps) {
  return (
    <RowsField<string[]> {...field} initial={Object.entries(defaultPairs ?? {})} blank={["", ""]}>
      {(pair, change, number) =>
        ["Name", "Value"].map((part, side) => (
          <input
            key={part}
            aria-label={`${field.label}: ${part.toLowerCase()} ${number}`}
            placeholder={part}
            className="control font-mono"
            spellCheck={false}
            autoCapitalize="off"
            value={pair[side]}
            onChange={(event) => change(pair.with(side, event.target.value))}
          />
        ))
      }
    </RowsField>
  );
}
