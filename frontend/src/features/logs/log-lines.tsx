import { ArrowDown } from "lucide-react";
import { useLayoutEffect, useRef, useState } from "react";
import { Button } from "@/ui/button";
import { LogRow, ROW_HEIGHT } from "./log-row";
import { type Line, placeOf } from "./use-log";

const VISIBLE = 24;
// Drawn above and below, so that a quick scroll shows no gap.
const SPARE = 20;

type Props = {
  lines: Line[];
  search?: RegExp;
  /** The index of the match to show. */
  current?: number;
};

/** Draws only the lines in view, and follows the end until the reader scrolls away from it. */
export function LogLines({ lines, search, current }: Props) {
  const pane = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  const [isFollowing, setFollowing] = useState(true);

  useLayoutEffect(() => {
    if (!isFollowing) return;
    pane.current?.scrollTo({ top: lines.length * ROW_HEIGHT });
    setTop(Math.max(0, lines.length - VISIBLE));
  }, [isFollowing, lines]);

  useLayoutEffect(() => {
    if (current === undefined) return;
    const row = Math.max(0, current - VISIBLE / 2);
    setFollowing(false);
    setTop(row);
    pane.current?.scrollTo({ top: row * ROW_HEIGHT, left: 0 });
  }, [current]);

  function scrolled({ scrollTop, scrollHeight, clientHeight }: HTMLElement) {
    setTop(Math.floor(scrollTop / ROW_HEIGHT));
    setFollowing(current === undefined && scrollHeight - scrollTop - clientHeight < ROW_HEIGHT);
  }

  const first = Math.max(0, top - SPARE);
  return (
    <div className="relative">
      <div
        ref={pane}
        role="log"
        aria-label="Log"
        aria-live="off"
        tabIndex={0}
        onScroll={(event) => scrolled(event.currentTarget)}
        style={{ maxHeight: (VISIBLE + 1) * ROW_HEIGHT }}
        className="overflow-auto bg-[#0d0e12] py-2 font-mono text-[#e8e9ed] text-xs leading-5 -outline-offset-2 [overflow-anchor:none] [scrollbar-color:#4a4f5e_transparent]"
      >
        <div
          className="w-max min-w-full"
          style={{ height: lines.length * ROW_HEIGHT, paddingTop: first * ROW_HEIGHT }}
        >
          {lines.slice(first, top + VISIBLE + SPARE).map((line, offset) => (
            <LogRow
              key={placeOf(line)}
              line={line}
              search={search}
              isCurrent={first + offset === current}
              showsAttempt={lines.at(-1)?.attempt !== 1}
            />
          ))}
        </div>
      </div>
      {!isFollowing && top + VISIBLE + 1 < lines.length && (
        <Button
          small
          icon={ArrowDown}
          className="absolute right-5 bottom-4"
          onClick={() => setFollowing(true)}
        >
          Go to the end
        </Button>
      )}
    </div>
  );
}
