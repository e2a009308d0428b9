import { compiledPresetTarget } from "./compiling/compiled-presets.js";
import type { OpenOptions, ReloadingTargets, SingleSource } from "./index.js";

/**
 * `openTargets` with a fast path for `wrap`, whose start a host waits for. A preset alone needs neither the YAML parser
 * nor the schema, which together take longer to load than Node takes to start.
 */
export async function openPolicies(source: SingleSource, options: OpenOptions = {}): Promise<ReloadingTargets> {
  const isPlain = options.floor === undefined && "upstream" in source;
  const target = isPlain ? compiledPresetTarget(source.policy ?? "baseline", source.upstream) : undefined;
  if (target === undefined) return (await import("./index.js")).openTargets(source, options);
  const organisations = [{ org: target.org, revision: target.policy.revision, errors: [], targets: [target] }];
  return {
    version: 0,
    find: (path) => (path === target.path ? target : undefined),
    organisations: () => organisations,
    reload: async () => {},
    close: () => {},
  };
}
