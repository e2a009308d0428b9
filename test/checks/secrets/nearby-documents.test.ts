import { readdirSync, readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { parse } from "yaml";
import { readDocuments } from "../../../src/checks/secrets/read/documents.js";
import { builtInSearch } from "../../../src/checks/secrets/rules.js";
import { scanText } from "../../../src/checks/secrets/scan-text.js";
import { fill } from "./samples.js";

const mode = vi.hoisted(() => ({ readsAll: false }));

vi.mock("../../../src/checks/secrets/read/nearby-documents.js", async (original) => {
  const near = await original();
  const either =
    (read, ...notations) =>
    (scan, at) =>
      mode.readsAll ? notations.map((notation) => readDocuments(scan, notation)) : read(scan, at);
  return {
    readTablesNear: either(near.readTablesNear, "tables"),
    readListNear: either(near.readListNear, "brackets"),
    readRecordNear: either(near.readRecordNear, "brackets", "outline"),
    readOutlineNear: either(near.readOutlineNear, "outline"),
    readBracketsAfter: either(near.readBracketsAfter, "brackets"),
  };
});

const FOLDER = new URL("cases/", import.meta.url);
const PROGRAM = "function next() {\n  let count;\n}\n\n".repeat(250);
const TEXTS = readdirSync(FOLDER)
  .flatMap((file) => Object.values(parse(readFileSync(new URL(file, FOLDER), "utf8"))).flat())
  .map(({ text, json }) => fill(text ?? JSON.stringify(json, null, 2)));
const LAYOUTS = {
  "as it is": (text) => text,
  indented: (text) => text.replace(/^/gm, "    "),
  "with a blank line before its last two lines": (text) => text.replace(/\n(?=.*\n.*$)/, "\n\n"),
  "indented and double-spaced": (text) => text.replace(/^/gm, "  ").replaceAll("\n", "\n\n"),
  numbered: (text) => text.replace(/^/gm, "    12\t"),
  "with Windows' line ends": (text) => text.replaceAll("\n", "\r\n"),
  "double-spaced": (text) => text.replaceAll("\n", "\n\n"),
};

test.each(Object.entries(LAYOUTS))(
  "in a long text, a case %s gives the hits that parsing all of it gives",
  (_name, layOut) => {
    const hitsIn = (text, readsAll) => Object.assign(mode, { readsAll }) && scanText(text, builtInSearch());
    const differing = TEXTS.map(layOut).filter((example) => {
      const text = `${PROGRAM}${example}\n\n${PROGRAM.slice(0, 99)}`;
      return JSON.stringify(hitsIn(text, false)) !== JSON.stringify(hitsIn(text, true));
    });
    expect(differing).toEqual([]);
  },
);
