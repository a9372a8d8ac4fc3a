import { useId, useState } from "react";
import { useApi } from "@/api/queries";
import type { FilterProps } from "./filter";

type Props = {
  label: string;
  value?: string;
  names?: string[];
  onType?: (text: string) => void;
  onChange: (name?: string) => void;
};

/** Suggests names and takes any, since the runs of a job or a queue outlast it. */
function NameFilter({ label, value = "", names = [], onType, onChange }: Props) {
  const list = useId();
  const [draft, setDraft] = useState<string>();
  function apply(text: string) {
    setDraft(undefined);
    if (text !== value) onChange(text.trim() || undefined);
  }
  return (
    <>
      <input
        type="search"
        list={list}
        aria-label={label}
        placeholder={`Any ${label.toLowerCase()}`}
        autoComplete="off"
        className="control w-40 max-sm:grow"
        value={draft ?? value}
        onBlur={({ target }) => apply(target.value)}
        onKeyDown={({ key, currentTarget }) => key === "Enter" && apply(currentTarget.value)}
        onChange={({ target: { value: text }, nativeEvent }) => {
          onType?.(text);
          const { inputType = "insertReplacementText" } = nativeEvent as Partial<InputEvent>;
          const wasPicked = inputType === "insertReplacementText";
          if (wasPicked || !text) apply(text);
          else setDraft(text);
        }}
      />
      <datalist id={list}>
        {names.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
  );
}

export function NameFilters({ filter: { job = "", queue }, onChange }: FilterProps) {
  const [typed, setTyped] = useState("");
  const jobs = useApi("/jobs", { query: { q: typed, limit: 50 }, lazy: true });
  const queues = useApi("/queues", { query: { limit: 200 }, lazy: true });
  const byId = useApi("/jobs/{job}", { path: { job }, enabled: /^\d+$/.test(job), lazy: true });
  return (
    <>
      <NameFilter
        label="Job"
        value={byId.data?.name ?? job}
        names={jobs.data?.items.map(({ name }) => name)}
        onType={setTyped}
        onChange={(name) => onChange({ job: name })}
      />
      <NameFilter
        label="Queue"
        value={queue}
        names={queues.data?.items.map(({ name }) => name)}
        onChange={(name) => onChange({ queue: name })}
      />
    </>
  );
}
