import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import type { z } from "zod";
import { nearestSpelling } from "../schema/spelling.js";
import { readText } from "./files.js";
import { asIntended } from "./intended-values.js";
import { PRESETS, presetFile } from "./presets.js";
import { collecting, type Problem, type SourceFile, type SourcePosition, startOf, throwIfAny } from "./problem.js";
import { type Tree, treeAt } from "./tree.js";
import { validate } from "./validate.js";
import { expandVariables, type VariableSource } from "./variables.js";
import { parseYamlTree } from "./yaml-tree.js";

const MAX_LAYERS = 16;
/** Every organisation's policy is held in memory, and is copied to each worker thread that inspects its messages. */
const MAX_POLICY_BYTES = 256 * 1024;

/** One file in a policy's `extends` chain, validated on its own. */
export interface Layer {
  file: SourceFile;
  text: string;
  tree: Tree;
  /** The variables that it read. */
  used: ReadonlyMap<string, string>;
  /** The positions of values whose variables are not set, and which this command does not need. */
  unexpanded: ReadonlySet<SourcePosition>;
}

export interface LayerOptions {
  schema: z.ZodType;
  variables: VariableSource;
  read(path: string, at: SourcePosition): string;
  /** Why a file may not be extended. */
  offLimits?: ((path: string) => string | undefined) | undefined;
}

const presetLayers = new Map<string, Layer[]>();

/** Reads a file or preset and everything that it extends. `baseline` comes first, and the file itself last. */
export function readLayers(fileOrPreset: string, options: LayerOptions): Layer[] {
  if (PRESETS.includes(fileOrPreset)) return readPreset(fileOrPreset);
  const preset = /[./\\]/.test(fileOrPreset) ? undefined : nearestSpelling(fileOrPreset, PRESETS);
  const problems: Problem[] = [];
  const layers: Layer[] = [];
  const seen = new Set<string>();
  let file: SourceFile = { path: fileOrPreset, label: basename(fileOrPreset) };
  let namedAt = startOf(file);
  let bytes = 0;
  for (;;) {
    seen.add(resolve(file.path));
    const text = collecting(problems, () => options.read(file.path, namedAt));
    bytes += Buffer.byteLength(text ?? "");
    if (bytes > MAX_POLICY_BYTES) {
      problems.push({ at: namedAt, message: "A policy, with the files that it extends, can have at most 256 KiB." });
      break;
    }
    const parsed = text === undefined ? undefined : collecting(problems, () => parseYamlTree(text, file));
    if (text === undefined || parsed === undefined) break;
    layers.unshift({ file, text, ...checkLayer(parsed, options, problems) });

    const { value: name, at } = treeAt(parsed, "extends") ?? { value: "baseline", at: namedAt };
    if (typeof name !== "string" || name === "") break;
    if (PRESETS.includes(name)) {
      layers.unshift(...readPreset(name));
      break;
    }
    const path = isAbsolute(name) ? name : join(dirname(file.path), name);
    const message = extendsProblem(name, path, seen) ?? options.offLimits?.(path);
    if (message !== undefined) {
      problems.push({ at, message });
      break;
    }
    file = { path, label: relative(dirname(fileOrPreset), path) };
    namedAt = at;
  }
  if (layers.length === 0 && problems[0] && preset) problems[0].hint ??= `Did you mean the preset "${preset}"?`;
  throwIfAny(problems);
  return layers;
}

export function unexpandedIn(layers: readonly Layer[]): Set<SourcePosition> {
  return new Set(layers.flatMap(({ unexpanded }) => [...unexpanded]));
}

function extendsProblem(name: string, path: string, seen: ReadonlySet<string>): string | undefined {
  if (seen.has(resolve(path))) return "The files extend each other in a circle.";
  if (seen.size >= MAX_LAYERS) return `More than ${MAX_LAYERS} files extend each other.`;
  if (/\.ya?ml$/i.test(name)) return undefined;
  const preset = nearestSpelling(name, PRESETS);
  return `extends must be baseline, strict, or the path of a .yaml file.${preset ? ` Did you mean "${preset}"?` : ""}`;
}

function readPreset(name: string): Layer[] {
  const known = presetLayers.get(name);
  if (known) return known;
  const file = presetFile(name);
  const text = readText(file.path, startOf(file));
  const tree = parseYamlTree(text, file);
  const below = treeAt(tree, "extends")?.value;
  const layer: Layer = { file, text, tree, used: new Map(), unexpanded: new Set() };
  const layers = [...(below ? readPreset(String(below)) : []), layer];
  presetLayers.set(name, layers);
  return layers;
}

function checkLayer(parsed: Tree, options: LayerOptions, problems: Problem[]): Omit<Layer, "file" | "text"> {
  const { problems: unusable, expanded, ...layer } = expandVariables(asIntended(parsed), options.variables);
  const invalid: Problem[] = [];
  collecting(invalid, () => validate(options.schema, layer.tree));
  problems.push(...unusable);
  for (const problem of invalid) {
    if (layer.unexpanded.has(problem.at)) continue;
    // The message may quote part of the value, which here came from a variable and could be a secret.
    const message = expanded.has(problem.at) ? problem.message.replace(/"[^"]*"/, '"…"') : problem.message;
    problems.push({ ...problem, message });
  }
  return layer;
}
