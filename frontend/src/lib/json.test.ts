import { expect, test } from "vitest";
import { mergePatch, parseAnswer, parseJson } from "./json";

test.each([
  "9007199254740993",
  '{"a":[1.0,1e400,-0,0.1000000000000000000001,7]}',
  '{"__proto__":{"rawJSON":"1"}}',
])("%s is written back as it was read", (text) => {
  expect(JSON.stringify(parseJson(text))).toBe(text);
});

test("an answer is exact in users' data and plain elsewhere", () => {
  const answer = parseAnswer('{"items":[{"ms":2.0,"payload":{"n":9007199254740993,"f":2.0}}]}');
  expect(JSON.stringify(answer)).toBe(
    '{"items":[{"ms":2,"payload":{"n":9007199254740993,"f":2.0}}]}',
  );
});

test("a patch holds what changed, and null for what was removed", () => {
  const before = parseJson('{"same":1,"gone":2,"deep":{"a":1,"n":9007199254740993}}') as object;
  const after = parseJson('{"same":1,"deep":{"a":1,"n":9007199254740995}}') as object;
  expect(JSON.stringify(mergePatch(before, after))).toBe(
    '{"gone":null,"deep":{"n":9007199254740995}}',
  );
});
