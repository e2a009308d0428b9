import { LRUCache } from "lru-cache";
import { shortKey } from "../../catalogue/short-key.js";
import { type JudgedFinding, refusing } from "../../findings/finding.js";
import type { ShadowInspector } from "../../inspect/shadow-inspector.js";
import type { Target, Targets } from "../../policy/policy.js";
import { upTo } from "../../runtime/cache-size.js";
import { exceeded, limitsOn } from "../rates.js";
import type { Route } from "../route.js";
import { Trial } from "./trial.js";

const MAX_COUNTS = 20_000;

/** The policies of `serve --shadow`, which judge the same traffic and decide nothing. */
export class Shadow {
  /** Calls in the current window of each limit. They are this replica's alone, and apart from the counts in the store. */
  private readonly counts = new LRUCache<string, { calls: number; endsAt: number }>(upTo(MAX_COUNTS));

  constructor(
    private readonly targets: Targets,
    readonly inspector: ShadowInspector,
  ) {}

  /** Undefined if the shadow has no file for the route's organisation. */
  trialFor(route: Route): Trial | undefined {
    const real = route.target();
    const { path, org } = route.combined?.() ?? real;
    const served = this.targets.find(path);
    const target =
      typeof served !== "object"
        ? undefined
        : served.members && route.combined
          ? served.members.find(({ server }) => server === real.server)
          : served;
    if (target) return new Trial(target, target.policy.revision);
    const status = this.targets.organisations().find((each) => each.org === org);
    if (!status && !served) return undefined;
    const trial = new Trial(undefined, status?.revision);
    if (served === "unavailable") trial.skip("policy");
    else trial.refuse(refusing("http.not_found"));
    return trial;
  }

  /** Counts a call against the shadow's rate limits. Returns the finding with which they would refuse it. */
  countCall({ path, policy }: Target, callerKey: string, tool: string): JudgedFinding | undefined {
    const now = performance.now();
    for (const limit of limitsOn(policy, tool)) {
      const { rate, floor, pattern } = limit;
      const key = shortKey(JSON.stringify([path, callerKey, floor, rate.seconds, pattern]));
      const known = this.counts.get(key);
      const window = known && known.endsAt > now ? known : { calls: 0, endsAt: now + rate.seconds * 1000 };
      this.counts.set(key, window);
      if (++window.calls > rate.count) return exceeded(limit, window.endsAt - now, policy);
    }
    return undefined;
  }
}
