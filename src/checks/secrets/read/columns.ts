import { isObject, type Json, type JsonObject } from "../../../wire/json.js";

export const COLUMN_KEYS = new Set(
  "columns Columns fields headers header cols column_names columnNames columnMetadata columnHeaders rowType meta keys description".split(
    " ",
  ),
);
const ROWS_KEY = /^(?:rows|data(?:_array)?|values|records|results?)$/i;
const MAX_COLUMNS = 4096;

const NAME_KEYS = "name Name column_name columnName COLUMN_NAME field label title text VarCharValue".split(" ");

/** A column is its name, an object, or a list that begins with the name, as in a Python cursor's `description`. */
function nameOf(column: Json): Json | undefined {
  if (Array.isArray(column)) return column[0];
  return isObject(column) ? column[NAME_KEYS.find((key) => key in column) ?? "name"] : column;
}

function namesIn(list: Json | undefined): string[] | undefined {
  if (!Array.isArray(list) || list.length > MAX_COLUMNS) return undefined;
  const names = list.map(nameOf);
  return names.length > 0 && names.every((name) => typeof name === "string") ? names : undefined;
}

const isHeading = (cell: Json): cell is string => typeof cell === "string" && /^\D{0,64}\d?$/.test(cell);

/** Athena gives the headings as its first row, and wraps them as it does cells. */
function headingsOfAthena({ Data: cells }: JsonObject): [string[], number] | undefined {
  const names = Array.isArray(cells) ? namesIn(cells) : undefined;
  return names && [names, 1];
}

/** Finds the column names of lists of rows. Show it each list of some data, in order. */
export class Columns {
  /** Some APIs describe the columns in one object, and give the rows in a later one. */
  private latest: string[] | undefined;

  /** The names, if the list holds rows, and the index of its first row. `key` is the list's own, in `holder`. */
  of(
    list: readonly Json[],
    key: string | number | undefined,
    holder: JsonObject | undefined,
  ): [string[], number] | undefined {
    if (COLUMN_KEYS.has(key as string)) this.latest = namesIn(list as Json[]) ?? this.latest;
    const [first, second] = list;
    if (typeof first !== "object" || first === null) return undefined;
    for (const key of holder ? COLUMN_KEYS : []) {
      const given = holder?.[key] ?? (isObject(holder?.schema) ? holder.schema[key] : undefined);
      const names = given === list ? undefined : namesIn(given);
      if (names) return [names, 0];
    }
    if (!Array.isArray(first)) return key === "Rows" ? headingsOfAthena(first) : undefined;
    if (first.length === this.latest?.length && ROWS_KEY.test(String(key))) return [this.latest, 0];
    return Array.isArray(second) && first.every(isHeading) ? [first, 1] : undefined;
  }
}
