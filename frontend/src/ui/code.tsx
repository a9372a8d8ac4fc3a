import { type ReactNode, useMemo } from "react";
import { formatJson } from "@/lib/json";
import { CopyButton } from "./button";

/** A command, a traceback, or any other text that is shown as it is. */
export function CodeBlock({
  label,
  text,
  children,
}: {
  label: string;
  text: string;
  children?: ReactNode;
}) {
  return (
    <div className="relative min-w-0 rounded-md border bg-canvas">
      <pre
        tabIndex={0}
        className="wrap-anywhere max-h-96 overflow-auto whitespace-pre-wrap py-2 pr-10 pl-3 font-mono text-xs leading-5"
      >
        {children ?? text}
      </pre>
      <div className="absolute top-1 right-1">
        <CopyButton text={text} label={`Copy ${label}`} />
      </div>
    </div>
  );
}

const TOKEN = /("(?:[^"\\]|\\.)*")(:)?|(true|false|null)|-?\d[\d.eE+-]*/g;
// Past this, an element for each token would make the page slow.
const MOST_COLOURED = 50_000;

function coloured(text: string): ReactNode[] {
  const nodes: ReactNode[] = [];
  let end = 0;
  for (const { 0: token, 1: string, 2: colon, 3: word, index } of text.matchAll(TOKEN)) {
    if (colon) continue;
    const colour = string ? "text-ok" : word ? "text-violet" : "text-info";
    nodes.push(
      text.slice(end, index),
      <span key={index} className={colour}>
        {token}
      </span>,
    );
    end = index + token.length;
  }
  return [...nodes, text.slice(end)];
}

export function JsonView({ label, value }: { label: string; value: unknown }) {
  const text = useMemo(() => formatJson(value ?? null), [value]);
  const nodes = useMemo(() => (text.length > MOST_COLOURED ? text : coloured(text)), [text]);
  return (
    <CodeBlock label={label} text={text}>
      {nodes}
    </CodeBlock>
  );
}
