import { organisationFilesIn } from "../policy/compiling/directory.js";
import { organisationName } from "../policy/compiling/organisation.js";
import { openTargets, type PolicySource, type Reload, type ReloadingTargets } from "../policy/index.js";
import { isDirectory } from "../policy/loading/files.js";
import type { OrganisationStatus, Target } from "../policy/policy.js";
import { say } from "../runtime/say.js";

const RETRY_MS = 2000;

/** The policies of `--shadow`. Whatever is wrong with them is reported, and they are tried again until they load. */
export class ShadowPolicies implements ReloadingTargets {
  private live: ReloadingTargets | undefined;
  private problem: string | undefined;
  private retry: NodeJS.Timeout | undefined;

  /** `enforced` is the source of the policies in force, and `floor` the file of their floor, which the shadow shares. */
  constructor(
    private readonly path: string,
    private readonly enforced: PolicySource,
    private readonly floor: string | undefined,
  ) {
    this.open();
  }

  /** Whether every file loads as it stands. */
  get isValid(): boolean {
    return this.live?.organisations().every(({ errors }) => errors.length === 0) ?? false;
  }

  get version(): number {
    return this.live?.version ?? -1;
  }

  find(path: string): Target | "unavailable" | undefined {
    return this.live ? this.live.find(path) : "unavailable";
  }

  organisations(): readonly OrganisationStatus[] {
    return this.live?.organisations() ?? [];
  }

  async reload(): Promise<void> {
    await (this.live ? this.live.reload() : this.open());
  }

  close(): void {
    clearTimeout(this.retry);
    this.live?.close();
  }

  private open(): void {
    clearTimeout(this.retry);
    try {
      // A shadow contacts no server and signs nobody in, so it needs none of their variables.
      this.live = openTargets(this.source(), { floor: this.floor, offline: true, onReload: report });
    } catch (error) {
      const { message } = error as Error;
      if (message !== this.problem) say(`the shadow policy does not load, and judges nothing\n${message}`);
      this.problem = message;
      this.retry = setTimeout(() => this.open(), RETRY_MS).unref();
      return;
    }
    for (const { org, revision, errors } of this.organisations())
      report({ org, ok: errors.length === 0, revision, errors });
    if (this.organisations().length === 0) say(`the shadow folder ${this.path} has no policy yet`);
  }

  /** For a single server, the shadow is a file or a preset, or a folder's file with the same name, or its only one. */
  private source(): PolicySource {
    const { path, enforced } = this;
    if ("directory" in enforced) return { directory: path };
    if (!isDirectory(path)) return { ...enforced, policy: path };
    const files = organisationFilesIn(path);
    const name = organisationName(enforced.policy ?? "baseline");
    const [policy = `${path}/${name}.yaml`] = files.get(name) ?? (files.size === 1 ? [...files.values()].flat() : []);
    return { ...enforced, policy };
  }
}

function report({ org, ok, revision, errors = [] }: Reload): void {
  if (ok) say(`${org}: ${revision ? `shadow policy ${revision} is judging traffic` : "the shadow policy was removed"}`);
  else say(`${org}: the shadow policy does not load. Its last good version, if any, goes on\n${errors.join("\n")}`);
}
