import type { AppGrants } from "../checks/apps/summary.js";
import type { AppSighting, Inventory, ToolSighting } from "../inspect/inventory.js";
import type { DomainKind } from "../policy/settings.js";
import { type AuditLine, listedName } from "../record/audit-line.js";
import type { Decision, Outcome } from "../record/decision.js";
import { type PeerText, peerTextFor } from "../record/peer-text.js";
import { Tally } from "../record/tallies.js";
import { isUiUri } from "../wire/uri.js";
import { BoundedMap } from "./bounded-map.js";
import { HeldByPins } from "./held-by-pins.js";
import { ServerHealth } from "./server-health.js";

export const MAX_TOOLS = 500;
const MAX_APPS = 100;
const MAX_GRANTS = 32;

/** When something was last seen, and under which revision of the policy. */
export interface Seen {
  time: string;
  policy: string | undefined;
}

export type SeenTool = Seen & ToolSighting;
export type SeenApp = Seen & AppSighting;

/** What the proxy's decisions have shown of one server. Nothing here is worked out from the policy. */
export class ServerActivity {
  readonly outcomes = new Tally<Outcome>();
  readonly health = new ServerHealth();
  readonly pins = new HeldByPins();
  readonly tools = new BoundedMap<SeenTool>(MAX_TOOLS);
  /** For each app, its last sighting of each kind, the newest first. */
  readonly apps = new BoundedMap<SeenApp[]>(MAX_APPS);
  /** The list that `tools` shows, unless a page has been added to it since. */
  #wholeList: WeakRef<Inventory["tools"]> | undefined;

  note(decision: Decision, line: AuditLine): void {
    const { inventory } = decision;
    this.outcomes.add(line.outcome);
    this.health.note(decision, line);
    this.pins.note(decision, line);
    const seen = { time: line.time, policy: line.policy };
    if (inventory) {
      const peer = peerTextFor(decision.policy, decision.credentials);
      this.#takeTools(inventory.tools, line.method === "tools/list" && decision.isWholeList === true, seen, peer);
      this.#takeApps(inventory.apps, seen, peer);
    }
    // A read that is refused before it is sent has no answer, and so no inventory.
    if (line.outcome === "refused" && !line.sent && line.method === "resources/read" && isUiUri(line.name ?? "")) {
      const heldBy = decision.findings.find(({ stop }) => stop === "refuse")?.code;
      this.#noteApp({ uri: line.name ?? "", seenAs: "opened", heldBy, ...seen });
    }
  }

  #takeTools(tools: Inventory["tools"], isWhole: boolean, seen: Seen, peer: PeerText): void {
    // Every host that connects is given the same list, whose verdict is cached.
    if (isWhole && tools === this.#wholeList?.deref()) {
      for (const tool of this.tools.values()) Object.assign(tool, seen);
      return;
    }
    if (isWhole) this.tools.clear();
    if (isWhole || tools.length > 0) this.#wholeList = isWhole ? new WeakRef(tools) : undefined;
    for (const tool of tools.slice(0, MAX_TOOLS)) {
      const name = listedName(tool.name, peer);
      this.tools.set(name, { ...tool, name, ...seen });
    }
  }

  #takeApps(apps: Inventory["apps"], seen: Seen, peer: PeerText): void {
    for (const { uri, grants, ...app } of apps.slice(0, MAX_APPS)) {
      const recorded = grants && { declared: masked(grants.declared, peer), granted: masked(grants.granted, peer) };
      this.#noteApp({ ...app, uri: peer.uri(uri), grants: recorded, ...seen });
    }
  }

  #noteApp(app: SeenApp): void {
    const others = this.apps.get(app.uri)?.filter(({ seenAs }) => seenAs !== app.seenAs) ?? [];
    this.apps.set(app.uri, [app, ...others]);
  }
}

function masked({ domains, permissions }: AppGrants, peer: PeerText): AppGrants {
  const bounded = (items: string[]): string[] => [
    ...items.slice(0, MAX_GRANTS).map((item) => peer.name(withoutContent(item))),
    ...(items.length > MAX_GRANTS ? [`and ${items.length - MAX_GRANTS} more`] : []),
  ];
  const kinds = Object.entries(domains).map(([kind, sources]) => [kind, bounded(sources)]);
  return { domains: Object.fromEntries(kinds) as Record<DomainKind, string[]>, permissions: bounded(permissions) };
}

/** A declared source can be a whole URL. Only its origin is kept, since the rest may be content. */
function withoutContent(source: string): string {
  const [, scheme = "", authority = "", rest = ""] = /^([a-z][a-z0-9+.-]*:\/\/)?([^/?#]*)(.?.?)/is.exec(source) ?? [];
  return scheme + authority.slice(authority.lastIndexOf("@") + 1) + (rest.length > 1 ? "/…" : rest);
}
