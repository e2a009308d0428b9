import type { Edit, Splice } from "../../wire/edit.js";
import { isObject, type Json, type JsonObject, type JsonPath, valueAt } from "../../wire/json.js";
import type { Message, ShadowedValue } from "../../wire/message.js";
import { spliceText } from "../../wire/splice.js";
import { formatOf } from "../apps/media.js";
import { readBlob } from "./blobs.js";
import { isOrdinary } from "./copies.js";
import type { Candidate } from "./decide/decide.js";
import type { Name } from "./decide/names.js";
import type { Hit } from "./hit.js";
import { MESSAGE, type Shape } from "./message-shape.js";
import type { NamedValues } from "./named-values.js";
import { hitsInFile } from "./read/files.js";
import { dependsOnRecord, type Naming, RecordReader } from "./read/records.js";
import { hitsAt, inOrder, type Search, scanText, scanWord } from "./scan-text.js";
import { ShortStrings } from "./short-strings.js";
import { type Scope, type Sighting, type Spot, stringEdits } from "./spot.js";

export interface WalkOptions {
  search: Search;
  /** What to look for in the protocol's own words, and in what has to be handed back as it is. */
  inWords: Search;
  inOpaque: Search;
  /** A key can be renamed only once, and the last layer's name wins, so that name must hold the earlier masks too. */
  ofEarlierLayers?: readonly Search[];
  /** Gives another search for what lies below the root of some data. */
  searchBelow?: ((root: JsonPath) => Search | undefined) | undefined;
  /** The path of the file that the request asked for, which may name the secret that is its content. */
  file?: string | undefined;
}

/** Is told of each root that `paths` count from. */
export interface RootVisitor {
  onData(value: Json, path: JsonPath, scope: Scope): void;
  onBody(body: Spot): void;
}

interface KeyFacts {
  name: Name | undefined;
  hits: readonly Hit[];
  /** Nothing about the key bears on its value. */
  isPlain: boolean;
}

const MAX_KEYS_REMEMBERED = 4096;

/** The whole number becomes the text of its first mask. */
const numberEdits = (splices: readonly Splice[], path: JsonPath): Edit[] =>
  splices.slice(0, 1).map(({ text }) => ({ op: "set", path, value: text }));
const shadowEdits = (_splices: readonly Splice[], path: JsonPath): Edit[] => [{ op: "unshadow", path }];

/** Every piece of a message in which something is found. Two walks of one message can share `namedValues`. */
export function walkMessage(
  message: Message,
  scope: Scope,
  options: WalkOptions,
  roots: RootVisitor | undefined,
  namedValues: NamedValues,
): Sighting[] {
  const walk = new Walk(scope, options, new ShortStrings(message.value, options.search), roots, namedValues);
  walk.object(message.value, MESSAGE, undefined);
  for (const shadowed of message.shadowed) walk.shadowed(shadowed, message.value);
  return walk.sightings;
}

class Walk {
  readonly sightings: Sighting[] = [];
  private readonly path: (string | number)[] = [];
  private search: Search;
  private readonly records: RecordReader | undefined;
  /** In a schema, `password` names a parameter, and only its default is a value. */
  private isInSchema = false;
  private keys: Map<string, KeyFacts> | undefined;
  private renamed: Map<JsonObject, Map<string, number>> | undefined;

  constructor(
    private scope: Scope,
    private readonly options: WalkOptions,
    private readonly shortStrings: ShortStrings,
    private readonly roots: RootVisitor | undefined,
    private readonly namedValues: NamedValues,
  ) {
    this.search = options.search;
    this.namedValues.startWalk();
    this.records = this.search.builtIn && new RecordReader(this.search.builtIn.names);
  }

  object(object: JsonObject, shape: Shape | undefined, naming: Naming | undefined): void {
    const { path } = this;
    for (const key in object) {
      const value = object[key] as Json;
      const below = shape && (shape.below.get(key) ?? shape.anyKey);
      const facts = below ? undefined : this.factsOf(key);
      if (facts?.isPlain && naming === undefined) {
        if (shape && value === object.text) this.besideText(key, value, shape, object);
        else this.unnamed(key, value, object);
        continue;
      }
      path.push(key);
      if (below) this.enter(value, below, object);
      else if (facts) this.member(key, facts, value, object, naming);
      path.pop();
    }
  }

  /**
   * Some servers repeat an app's page under a key of their own, such as `html`. Read as plain text, its script would
   * seem to hold secrets, and those would then be masked in the page too.
   */
  private besideText(key: string, value: Json, shape: Shape, parent: JsonObject): void {
    if (typeof value !== "string" || !shape.below.has("text") || formatOf(parent) !== "html") {
      this.unnamed(key, value, parent);
      return;
    }
    this.path.push(key);
    this.body(value, stringEdits, parent, false);
    this.path.pop();
  }

  /** Nearly every value comes this way, so the path is only kept up where it is needed. */
  private unnamed(step: string | number, value: Json, parent: JsonObject | undefined): void {
    const hits = typeof value === "string" ? this.hitsIn(value) : undefined;
    if (hits ? hits.length === 0 : typeof value !== "object" && this.search.finders.length === 0) return;
    this.path.push(step);
    if (hits) this.note(value as string, hits, stringEdits);
    else this.value(value, undefined, parent);
    this.path.pop();
  }

  /** For a string that is a value of the message. */
  private hitsIn(value: string): readonly Hit[] {
    return this.shortStrings.hitsIn(value, this.search) ?? scanText(value, this.search);
  }

  /** It is read as text, so that the keys which are repeated inside it hide nothing either. */
  shadowed({ path, text }: ShadowedValue, root: JsonObject): void {
    const key = String(path.at(-1));
    const parent = valueAt(root, ...path.slice(0, -1));
    const above = this.records?.member({}, String(path.at(-2)), undefined);
    const name = isObject(parent) ? this.records?.member(parent, key, above)?.name : undefined;
    // A name with no text of its own stands for a secret that the structure declares.
    const member = `{${JSON.stringify(name ? name.text || "password" : key)}:${text}}`;
    const hits = scanText(member, this.search);
    if (hits.length > 0) this.sightings.push({ ...this.scope, path, text: member, hits, editsFor: shadowEdits });
  }

  private member(key: string, facts: KeyFacts, value: Json, parent: JsonObject, above: Naming | undefined): void {
    if (facts.hits.length > 0) this.note(key, facts.hits, this.keyEdits(key, parent));
    const naming = this.records?.member(parent, key, above, facts.name);
    if (typeof value === "string" && naming === undefined && isEncoded(key, parent)) this.blob(value, parent, false);
    else this.value(value, naming, parent);
  }

  /** `parent` is the object that the value is a member of, if it is one. */
  private value(value: Json, naming: Naming | undefined, parent: JsonObject | undefined): void {
    if (typeof value === "string") this.string(value, naming, parent);
    else if (typeof value === "number") this.number(value, naming, parent);
    else if (Array.isArray(value)) this.array(value, naming, parent);
    else if (isObject(value)) this.object(value, undefined, naming);
  }

  private array(items: Json[], above: Naming | undefined, parent: JsonObject | undefined): void {
    const byShape = this.records?.list(items, this.path.at(-1), parent);
    for (let index = 0; index < items.length; index++) {
      const item = items[index] as Json;
      const naming = above?.below(index, item) ?? byShape?.below(index, item);
      if (naming === undefined) {
        this.unnamed(index, item, undefined);
        continue;
      }
      this.path.push(index);
      this.value(item, naming, undefined);
      this.path.pop();
    }
  }

  private string(text: string, naming: Naming | undefined, parent: JsonObject | undefined): void {
    const hits = this.hitsIn(text);
    const named = this.namedHits(text, "text", naming, parent);
    if (hits.length + named.length === 0) return;
    this.note(text, hits.length === 0 && named.length === 1 ? named : inOrder(hits.concat(named)), stringEdits);
  }

  private number(value: number, naming: Naming | undefined, parent: JsonObject | undefined): void {
    if (naming === undefined && (this.search.finders.length === 0 || this.isInSchema)) return;
    const text = String(value);
    const named = this.namedHits(text, "number", naming, parent);
    const hits = named.length > 0 || this.isInSchema ? named : hitsAt(undefined, text, this.search);
    if (hits.length > 0) this.note(text, hits, numberEdits);
  }

  private namedHits(
    text: string,
    form: Candidate["form"],
    naming: Naming | undefined,
    parent?: JsonObject,
  ): readonly Hit[] {
    if (naming?.name === undefined || (this.isInSchema && !naming.isDefault)) return [];
    return this.namedValues.hitsIn(text, form, naming as Naming & { name: Name }, {
      holder: () => (naming.isOwn ? String(this.path.at(-2)) : ""),
      members: () => this.records?.neighboursIn(parent) ?? [],
    });
  }

  private blob(blob: string, holder: JsonObject, isBody: boolean): void {
    const read = readBlob(blob, typeof holder.mimeType === "string" ? holder.mimeType : impliedType(holder));
    if (read !== "binary") this.body(read?.text ?? blob, read?.editsFor ?? stringEdits, holder, isBody);
  }

  private body(text: string, editsFor: Spot["editsFor"], holder: JsonObject, isBody: boolean): void {
    const { tool, uri, rootDepth } = this.scope;
    if (isBody) this.roots?.onBody({ tool, uri, rootDepth, path: [...this.path], text, editsFor });
    const { builtIn } = this.search;
    const isPage = builtIn !== undefined && holder.type !== "text" && formatOf(holder) === "html";
    const hits = scanText(text, isPage ? { ...this.search, builtIn: { ...builtIn, isPage } } : this.search);
    const file = isBody ? (uri ?? this.options.file) : undefined;
    const whole = builtIn && file !== undefined ? hitsInFile(file, text, builtIn.names) : [];
    if (hits.length + whole.length > 0) this.note(text, inOrder([...hits, ...whole]), editsFor, isPage);
  }

  /** A position that the protocol defines. */
  private enter(value: Json, shape: Shape, parent: JsonObject): void {
    const { role } = shape;
    if (role === "data" || role === "schema" || role === "body") {
      this.enterRoot(value, role, parent);
    } else if (Array.isArray(value)) {
      for (let index = 0; index < value.length; index++) {
        this.path.push(index);
        this.enter(value[index] as Json, shape, parent);
        this.path.pop();
      }
    } else if (isObject(value)) {
      const { scope } = this;
      if (role === "tool" && typeof value.name === "string") this.scope = { ...scope, tool: value.name };
      // The URI that the host asked for stands, so that a server cannot claim another's exception.
      if (role === "resource" && typeof value.uri === "string") this.scope = { ...scope, uri: scope.uri ?? value.uri };
      this.object(value, shape, undefined);
      this.scope = scope;
    } else if (typeof value === "string") {
      const search = role === "opaque" ? this.options.inOpaque : role === "word" ? this.options.inWords : this.search;
      // A peer has to know its own id again, and the method decides which checks were made.
      const found = this.path.length === 1 && role === "word" ? [] : scanWord(value, search);
      const hits = search === this.search ? found : found.filter(({ isWord }) => !isWord);
      if (hits.length > 0) this.note(value, hits, role === "opaque" ? undefined : stringEdits);
    }
  }

  private enterRoot(value: Json, role: "data" | "schema" | "body", parent: JsonObject): void {
    const { scope, search, keys, path, options } = this;
    if (role === "schema") this.isInSchema = true;
    else this.scope = { tool: scope.tool, uri: scope.uri, rootDepth: path.length };
    const other = options.searchBelow?.(path);
    if (other) [this.search, this.keys] = [other, undefined];
    if (role === "data") this.roots?.onData(value, [...path], this.scope);
    // A tool that reads a file may give its content in structuredContent too.
    const file = role === "data" && path[0] === "result" ? options.file : undefined;
    if (role !== "body" || typeof value !== "string") this.value(value, this.records?.ofFile(file), undefined);
    else if (path.at(-1) === "blob") this.blob(value, parent, true);
    else this.body(value, stringEdits, parent, true);
    if (other) [this.search, this.keys] = [search, keys];
    this.scope = scope;
    this.isInSchema = false;
  }

  /** Rows repeat their keys, so each is looked at once. */
  private factsOf(key: string): KeyFacts {
    this.keys ??= new Map();
    let facts = this.keys.get(key);
    if (facts === undefined) {
      // A password that is a plain word is no reason to rename a field of that name.
      const hits = scanWord(key, this.search).filter((hit) => !hit.isWord && !(hit.isCopy && isOrdinary(hit.secret)));
      const name = this.search.builtIn?.names.of(key);
      facts = { name, hits, isPlain: !name && hits.length === 0 && key !== "blob" && !dependsOnRecord(key) };
      if (this.keys.size < MAX_KEYS_REMEMBERED) this.keys.set(key, facts);
    }
    return facts;
  }

  /** Keys that come out alike are numbered, or one member would hide the other. */
  private keyEdits(key: string, parent: JsonObject): Spot["editsFor"] {
    const { ofEarlierLayers = [] } = this.options;
    const all: Splice[] = ofEarlierLayers.flatMap((search) => scanText(key, search));
    return (splices, path) => {
      for (const splice of splices) all.push(splice);
      const masked = spliceText(key, all);
      this.renamed ??= new Map();
      const counts = this.renamed.get(parent) ?? new Map<string, number>();
      let count = counts.get(masked) ?? 0;
      let renamed: string;
      do renamed = count++ === 0 ? masked : `${masked}${count}`;
      while (Object.hasOwn(parent, renamed));
      this.renamed.set(parent, counts.set(masked, count));
      return [{ op: "rename", path, key: renamed }];
    };
  }

  private note(text: string, found: readonly Hit[], editsFor: Spot["editsFor"], isPage = false): void {
    const isFreeText = !isPage && !this.isInSchema && (this.scope.rootDepth !== undefined || this.path[0] !== "result");
    const hits = isFreeText ? found : found.filter(({ isWord }) => !isWord);
    // V8 takes ten times as long over a spread that is followed by more members, and rows have thousands of sightings.
    const { tool, uri, rootDepth } = this.scope;
    if (hits.length > 0)
      this.sightings.push({ tool, uri, rootDepth, path: this.path.slice(), text, hits, editsFor, isPage });
  }
}

/** The base64 of an image, a sound or a resource. Tools also return such blocks inside `structuredContent`. */
function isEncoded(key: string, holder: JsonObject): boolean {
  if (key === "data") return holder.type === "image" || holder.type === "audio";
  return key === "blob" && typeof holder.mimeType === "string";
}

function impliedType({ type }: JsonObject): string {
  return type === "image" || type === "audio" ? `${type}/*` : "";
}
