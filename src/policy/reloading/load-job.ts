import { loadServed } from "../compiling/directory.js";
import { type LoadOptions, loadOrganisation, type Organisation } from "../compiling/organisation.js";
import type { Files } from "../loading/files.js";
import type { UpstreamSettings } from "../settings.js";

export type SingleSource =
  { policy?: string | undefined; upstream: UpstreamSettings } | { policy: string; server: string };

/** What it takes to load one organisation, as plain data. `paths` are its files in a folder of policies. */
export interface LoadJob {
  source: SingleSource | { paths: readonly string[] };
  options: Omit<LoadOptions, "files">;
}

export type Loaded = Pick<Organisation, "revision" | "targets">;

/** Loads the policy of a single server that is served at "/mcp". */
export function loadSingle({ policy = "baseline", ...server }: SingleSource, options: LoadOptions = {}): Organisation {
  return loadOrganisation(policy, { ...options, ...server });
}

export function runJob({ source, options }: LoadJob, files: Files): Loaded {
  const { revision, targets } =
    "paths" in source ? loadServed(source.paths, { ...options, files }) : loadSingle(source, { ...options, files });
  return { revision, targets };
}
