import { expect, test } from "vitest";
import { PLAIN, parseAnsi } from "./ansi";

test.each([
  ["a\x1b[2J\x1b[?25l\x1b[1;1Hb", "ab"],
  ["\x1b]0;title\x07a\x1b]8;;javascript:x\x1b\\b\x1b]8;;\x1b\\", "ab"],
  ["a\x07\x08\x9b\u202e\tb\x1b", "a\tb"],
  ["10%\r50%\r100%\r", "100%"],
  ["<script>", "<script>"],
])("%j shows as %j", (line, shown) => {
  expect(
    parseAnsi(line)
      .spans.map(({ text }) => text)
      .join(""),
  ).toBe(shown);
});

test("a style lasts until it is reset, even past the end of a line", () => {
  const { style } = parseAnsi("\x1b[1;38;5;196ma");
  expect(parseAnsi("b\x1b[22;38;2;1;2;3mc\x1b[md", style).spans).toEqual([
    { text: "b", style: { fontWeight: "bold", color: "rgb(255 0 0)" } },
    { text: "c", style: { color: "rgb(1 2 3)" } },
    { text: "d", style: PLAIN },
  ]);
});
