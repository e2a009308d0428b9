import type { Names } from "../decide/names.js";
import { privateKeyReader } from "../find/private-keys.js";
import { columnListReader } from "./column-lists.js";
import { commandReader } from "./command.js";
import { keyValueReader } from "./key-value.js";
import { MARKER_READERS } from "./markers.js";
import { phraseReaders } from "./phrase.js";
import type { Reader } from "./reader.js";
import { STATEMENT_PHRASES } from "./statements.js";
import { URL_PHRASES } from "./url.js";

/** Everything that is found by the text around it. */
export function readersFor(names: Names): Reader[] {
  return [
    keyValueReader(names),
    commandReader,
    privateKeyReader,
    columnListReader,
    ...MARKER_READERS,
    ...phraseReaders([...URL_PHRASES, ...STATEMENT_PHRASES]),
  ];
}
