/** The controls of a toolbar, which belong to no form. */

import { Search } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";
import { type Option, Select } from "./fields";

type ChoiceProps = {
  /** What is chosen, such as `status`. */
  noun: string;
  options: readonly Option[];
  value?: string;
  onChange: (value: string) => void;
};

/** One of the options, or any, which is `""`. */
export function ChoiceFilter({ noun, options, value = "", onChange }: ChoiceProps) {
  return (
    <Select
      aria-label={`Filter by ${noun}`}
      options={[{ value: "", label: `Any ${noun}` }, ...options]}
      value={value}
      onChange={(event) => onChange(event.target.value)}
    />
  );
}

/** Reports the text once the typing pauses. */
export function SearchInput({
  label,
  value = "",
  onChange,
}: {
  label: string;
  value?: string;
  onChange: (text: string) => void;
}) {
  const [draft, setDraft] = useState<string>();
  if (draft === value) setDraft(undefined);
  const report = useEffectEvent(onChange);
  useEffect(() => {
    if (draft === undefined) return;
    const timer = setTimeout(() => report(draft), 200);
    return () => clearTimeout(timer);
  }, [draft]);
  return (
    <div className="relative w-full sm:w-64">
      <Search className="pointer-events-none absolute top-2 left-2.5 text-muted" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        className="control pl-8"
        value={draft ?? value}
        onChange={(event) => setDraft(event.target.value)}
      />
    </div>
  );
}
