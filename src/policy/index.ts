import type { LoadOptions } from "./compiling/organisation.js";
import type { Target, Targets } from "./policy.js";
import { LiveTargets, type OpenOptions, type PolicySource } from "./reloading/live-targets.js";
import { loadSingle, type SingleSource } from "./reloading/load-job.js";

export { type Floor, loadFloor } from "./compiling/floor.js";
export { type LoadOptions, loadOrganisation, type Organisation } from "./compiling/organisation.js";
export { withText } from "./loading/files.js";
export { PolicyError } from "./loading/problem.js";
export type { OpenOptions, PolicySource, Reload } from "./reloading/live-targets.js";
export type { SingleSource } from "./reloading/load-job.js";

export type ReloadingTargets = Targets & { reload(): Promise<void>; close(): void };

/**
 * Loads policies and follows their files. Throws a `PolicyError` if the floor, the folder or a single source does not
 * load; in a folder, a bad file only makes its own organisation unavailable.
 */
export function openTargets(source: PolicySource, options: OpenOptions = {}): ReloadingTargets {
  return new LiveTargets(source, options);
}

/** Loads one server's policy, once. */
export function loadTarget(source: SingleSource, options: LoadOptions = {}): Target {
  return loadSingle(source, options).targets[0] as Target;
}
