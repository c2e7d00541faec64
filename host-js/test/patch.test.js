import assert from "node:assert/strict";
import { test } from "node:test";

import { ends } from "../dist/binding/documents.js";
import { apply, skeleton } from "../dist/rewriting/patch.js";

test("strings are cut by code points, as the component counts them", () => {
  for (const unit of ["a", "😀", "a😀é"]) {
    for (const count of [9, 10, 128, 255, 256, 257, 600]) {
      const points = Array.from(unit.repeat(count)).slice(0, count);
      const text = points.join("");
      const cut = (head, tail, gap = "") => [...points.slice(0, head), gap, ...points.slice(-tail)].join("");
      assert.equal(skeleton(text), count > 256 ? cut(208, 48) : text);
      assert.equal(ends(text, 4), count > 9 ? cut(4, 4, "\n") : text);
      const keep = [
        [0, 3],
        [count - 2, count],
      ];
      const wrap = { op: "wrap", path: "/text", keep, before: "<", after: ">" };
      assert.equal(apply({ text }, [wrap]).text, `<${cut(3, 2)}>`);
    }
  }
});

test("a skeleton leaves out bytes and cycles, but not a part that only recurs", () => {
  const part = { image: new Uint8Array(9) };
  const request = { parts: [part, part] };
  request.self = request;
  assert.deepEqual(skeleton(request), { parts: [{ image: "" }, { image: "" }], self: null });
});

test("an edited part that is copied can be edited apart from its twin", () => {
  const given = { a: { list: [1] } };
  const edited = apply(given, [
    { op: "add", path: "/a/list/-", value: 2 },
    { op: "copy", from: "/a", path: "/b~1c" },
    { op: "remove", path: "/b~1c/list/0" },
  ]);
  assert.deepEqual(edited, { a: { list: [1, 2] }, "b/c": { list: [2] } });
  assert.deepEqual(given, { a: { list: [1] } });
});
