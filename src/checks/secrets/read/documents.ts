import type { Json, JsonObject } from "../../../wire/json.js";
import type { Surroundings } from "../decide/decide.js";
import type { Neighbour } from "../decide/labels.js";
import { bracketsIn } from "../structure/brackets.js";
import type { Node } from "../structure/node.js";
import { outlinesIn } from "../structure/outline.js";
import { tablesIn } from "../structure/tables.js";
import type { Found, TextScan } from "./reader.js";
import { type Naming, RecordReader } from "./records.js";

// Applies the rules for records to the documents in a text. A text is parsed whole at most once for each notation, and only after a cue.

const PARSERS = { brackets: bracketsIn, outline: outlinesIn, tables: tablesIn };
export type Notation = keyof typeof PARSERS;

const FORMS: Record<Exclude<Node["form"], "container">, [Found["form"], Surroundings]> = {
  quoted: ["quoted", "record"],
  literal: ["text", "record"],
  plain: ["unquoted", "record"],
  loose: ["unquoted", "prose"],
  number: ["number", "record"],
};

export function readDocuments(scan: TextScan, notation: Notation): void {
  if (scan.isFirst(notation)) walkDocuments(scan, notation, PARSERS[notation](scan.text));
}

/** Says "data" if the documents hold a secret, or give a secret's name to what can be no variable of a program. */
export function walkDocuments(scan: TextScan, notation: Notation, documents: readonly Node[]): "data" | undefined {
  if (documents.length === 0) return undefined;
  const walk = new DocumentWalk(scan, notation === "tables");
  for (const document of documents) walk.document(document);
  return walk.hasSeenData ? "data" : undefined;
}

class DocumentWalk {
  hasSeenData = false;
  private readonly records: RecordReader;

  constructor(
    private readonly scan: TextScan,
    private readonly isTable: boolean,
  ) {
    this.records = new RecordReader(scan.names);
  }

  document(root: Node): void {
    const key = String(root.step);
    this.container(root, this.records.member({ [key]: root.value }, key, undefined), undefined);
  }

  private container(node: Node, above: Naming | undefined, parent: Node | undefined): void {
    const { records } = this;
    const isList = Array.isArray(node.value);
    const holder = parent && !Array.isArray(parent.value) ? (parent.value as JsonObject) : undefined;
    const byShape = isList ? records.list(node.value as Json[], node.step, holder) : undefined;
    // The braces of a template's code enclose tags, whose attributes are not the members of one record.
    const isMarkup = node.children.some(({ step }) => typeof step === "string" && /<\/?\w+ \w/.test(step));
    for (const child of node.children) {
      if (isMarkup && child.form !== "container") continue;
      const { step, value } = child;
      const naming =
        typeof step === "string"
          ? records.member(node.value as JsonObject, step, above)
          : (above?.below(step, value) ?? byShape?.below(step, value));
      // What stands in parentheses is a call's arguments, and not the value of the name before the call.
      const isCall = this.scan.text[child.start] === "(" && naming?.isOwn && naming.name?.kind !== "listed";
      if (child.form === "container") this.container(child, isCall ? undefined : naming, node);
      // `name: value` is left to the reader of names, which also sees whether its line is a program's.
      else if (!naming?.isOwn || typeof step === "number" || this.isTable) this.scalar(child, naming, node);
    }
  }

  private scalar(node: Node, naming: Naming | undefined, parent: Node): void {
    if (naming?.name === undefined || node.form === "container") return;
    if (typeof node.value === "boolean" || node.value === null) return;
    const { scan } = this;
    const [form, own] = FORMS[node.form];
    const { name, detector, from = 0 } = naming;
    // A YAML block of one word is that key's value. A longer one may be a description.
    const isWholeBlock =
      node.form === "literal" && naming.isOwn && parent.children.length === 1 && !/\s/.test(`${node.value}`);
    const sure = scan.isPage ? "prose" : isWholeBlock ? own : (naming.surroundings ?? own);
    const surroundings = node.form === "loose" ? scan.codeOr("prose", node.start) : sure;
    // Without quotes, only a document's own syntax shows that a word is no variable.
    if (name.kind === "declared" && node.form === "loose") return;
    const members = (): Neighbour[] => this.records.neighboursIn(parent.value as JsonObject);
    const around = { holder: () => "", members: this.isTable ? members : scan.around(node.start).members };
    const isSecret = scan.offer({
      start: node.start + from,
      end: node.end,
      name,
      surroundings,
      detector,
      form,
      around,
    });
    this.hasSeenData ||= isSecret || (node.form !== "loose" && !this.isTable);
  }
}
