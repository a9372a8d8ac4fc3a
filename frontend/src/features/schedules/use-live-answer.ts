import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { FormValues } from "@/ui/form-values";

const TYPING_PAUSE_MS = 200;

/** Asks the server about the form that holds `ref`, again whenever its fields change. */
export function useLiveAnswer<T>(ask: (values: FormValues) => Promise<T>) {
  const ref = useRef<HTMLDivElement>(null);
  const [data, setData] = useState<FormData>();
  useEffect(() => {
    const form = ref.current?.closest("form");
    if (!form) return;
    let timer: number | undefined;
    const read = () => setData(new FormData(form));
    const changed = () => {
      clearTimeout(timer);
      timer = window.setTimeout(read, TYPING_PAUSE_MS);
    };
    read();
    form.addEventListener("input", changed);
    return () => {
      clearTimeout(timer);
      form.removeEventListener("input", changed);
    };
  }, []);
  const query = useQuery({
    queryKey: ["form", [...(data ?? [])]],
    queryFn: async () => ask(new FormValues(data as FormData)),
    enabled: Boolean(data),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return { ref, answer: query.data, error: query.error };
}
