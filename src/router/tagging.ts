import type { Computation } from "../inspect/computation.js";
import { findOpaqueIds } from "../inspect/opaque-ids.js";
import { qualifiedUri } from "../policy/combined-names.js";
import { elicitationsIn } from "../protocol/locate.js";
import type { Edit } from "../wire/edit.js";
import { editedBytes } from "../wire/edit-message.js";
import { itemsAt, type JsonPath, stringAt } from "../wire/json.js";
import { textAt } from "../wire/json-text.js";
import type { Message } from "../wire/message.js";
import { parseBytes } from "../wire/parse-message.js";
import { tagged } from "./tags.js";

export interface Tagged {
  /** Absent if nothing had to change. */
  edited?: Buffer | undefined;
  /** The resource that a notification says has been updated. */
  updatedUri?: string | undefined;
}

/** Puts a member's name into what it sends a host. `readUri` is the URI that the host read in its qualified spelling. */
export const tagging: Computation<[member: string, readUri?: string], Tagged> = {
  file: "dist/router/tagging.js",
  name: "tagging",
  run(bytes, member, readUri) {
    const message = parseBytes(bytes, Number.POSITIVE_INFINITY);
    if (typeof message === "string") throw new Error("A member's relay passed on what is no message.");
    const edits = [
      ...tagsIn(message, member),
      ...tagRequestIds(message, member),
      ...qualifyContents(message, member, readUri),
    ];
    const isUpdate = message.method === "notifications/resources/updated";
    return {
      edited: edits.length === 0 ? undefined : editedBytes(message, edits),
      updatedUri: isUpdate ? stringAt(message.value, "params", "uri") : undefined,
    };
  },
};

/** The member's name goes in front of each task's id, each elicitation's id, and each question to the user. */
function tagsIn(message: Message, member: string): Edit[] {
  const insert = (path: JsonPath, text: string): Edit[] =>
    stringAt(message.value, ...path) === undefined ? [] : [{ op: "splice", path, start: 0, end: 0, text }];
  const tasks = (findOpaqueIds(message) ?? []).filter(({ kind }) => kind === "task").map(({ path }) => path);
  const questions = elicitationsIn(message).map(({ path }) => path);
  const completed = message.method === "notifications/elicitation/complete" ? [["params"]] : [];
  const elicitationIds = [...questions, ...completed].map((path) => [...path, "elicitationId"]);
  return [
    ...[...tasks, ...elicitationIds].flatMap((path) => insert(path, tagged(member, ""))),
    ...questions.flatMap((path) => insert([...path, "message"], `[${member}] `)),
  ];
}

function tagRequestIds(message: Message, member: string): Edit[] {
  const { kind, method } = message;
  const cancelled = method === "notifications/cancelled" ? [["params", "requestId"]] : [];
  const paths = kind === "request" ? [["id"], ["params", "_meta", "progressToken"]] : cancelled;
  return paths.flatMap((path): Edit[] => {
    const written = textAt(message.text, ...path);
    return written === undefined ? [] : [{ op: "set", path, value: tagged(member, written) }];
  });
}

function qualifyContents({ value }: Message, member: string, uri: string | undefined): Edit[] {
  if (uri === undefined) return [];
  return itemsAt(value, "result", "contents").flatMap((content, index): Edit[] =>
    stringAt(content, "uri") === uri
      ? [{ op: "set", path: ["result", "contents", index, "uri"], value: qualifiedUri(member, uri) }]
      : [],
  );
}
