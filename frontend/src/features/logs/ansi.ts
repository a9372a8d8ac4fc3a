/** Reads a terminal's colours. Every other escape and control character is dropped. */

export type Style = {
  color?: string;
  backgroundColor?: string;
  fontWeight?: "bold";
  fontStyle?: "italic";
  textDecoration?: "underline";
  opacity?: number;
};
export type Span = { text: string; style: Style };

export const PLAIN: Style = {};

// Each is legible on the viewer's dark background, even "black".
const BASIC = [
  "#8b93a5",
  "#ff8585",
  "#46cf94",
  "#f0b44c",
  "#66b5ff",
  "#d59bfa",
  "#4fd1dc",
  "#d5d8e0",
];
const BRIGHT = [
  "#9ba1b0",
  "#ffabab",
  "#7ee8b8",
  "#ffd483",
  "#9ccfff",
  "#e6c0ff",
  "#8be9f0",
  "#ffffff",
];
const ATTRIBUTES: Record<number, Style> = {
  1: { fontWeight: "bold" },
  2: { opacity: 0.75 },
  3: { fontStyle: "italic" },
  4: { textDecoration: "underline" },
  22: { fontWeight: undefined, opacity: undefined },
  23: { fontStyle: undefined },
  24: { textDecoration: undefined },
  39: { color: undefined },
  49: { backgroundColor: undefined },
};

const CONTROL = new RegExp(
  [
    String.raw`\x1b\[([\d;]*)m`,
    String.raw`\x1b\[[0-?]*[ -/]*[@-~]?`,
    // Titles, links and the clipboard, which carry text of their own.
    String.raw`\x1b[\]PX^_][^\x07\x1b]*`,
    String.raw`\x1b[ -/]*[0-~]?`,
    String.raw`[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]`,
  ].join("|"),
  "g",
);

function indexed(index: number): string | undefined {
  if (index < 16) return BASIC[index] ?? BRIGHT[index - 8];
  if (index >= 232) return rgb(Array(3).fill(8 + (index - 232) * 10));
  const steps = [36, 6, 1].map((size) => Math.floor((index - 16) / size) % 6);
  return rgb(steps.map((step) => step && 55 + step * 40));
}

const rgb = (channels: number[]) => `rgb(${channels.join(" ")})`;

function restyled(before: Style, parameters: string): Style {
  let style = before;
  const codes = parameters.split(";").map(Number);
  for (let code = codes.shift(); code !== undefined; code = codes.shift()) {
    const [tens, units] = [Math.floor(code / 10), code % 10];
    let color: string | undefined;
    if (code === 38 || code === 48) {
      color = codes.shift() === 5 ? indexed(codes.shift() ?? 0) : rgb(codes.splice(0, 3));
    } else if (tens === 3 || tens === 4) color = BASIC[units];
    else if (tens === 9 || tens === 10) color = BRIGHT[units];

    if (code === 0) style = PLAIN;
    else if (!color) style = { ...style, ...ATTRIBUTES[code] };
    else if (tens === 3 || tens === 9) style = { ...style, color };
    // A tint, so that text of any colour can be read on it.
    else style = { ...style, backgroundColor: `color-mix(in srgb, ${color} 30%, transparent)` };
  }
  return style;
}

/** A line's spans, and the style in which the next line starts. */
export function parseAnsi(line: string, start = PLAIN): { spans: Span[]; style: Style } {
  let spans: Span[] = [];
  let style = start;
  let end = 0;
  let hasReturned = false;
  const add = (text: string) => {
    if (!text) return;
    // A progress bar redraws its line, and only the last drawing counts.
    if (hasReturned) spans = [];
    hasReturned = false;
    spans.push({ text, style });
  };
  for (const { 0: control, 1: parameters, index } of line.matchAll(CONTROL)) {
    add(line.slice(end, index));
    end = index + control.length;
    if (parameters !== undefined) style = restyled(style, parameters);
    if (control === "\r") hasReturned = true;
  }
  add(line.slice(end));
  return { spans, style };
}
