import { join } from "node:path";
import { ANONYMOUS } from "../checks/check.js";
import { openPolicies } from "../policy/open.js";
import { following, type Target } from "../policy/policy.js";
import { UsageError } from "../proxy/flags/flag.js";
import {
  openHasher,
  openLog,
  relaySettingsFrom,
  reportReload,
  sayWhoseAppsAreOff,
  warnOfCredentials,
} from "../proxy/flags/relay-settings.js";
import { RELAY_FLAGS, UPSTREAM_FLAGS } from "../proxy/flags/tables.js";
import { refuseOperands, singleSourceFrom } from "../proxy/flags/upstream-settings.js";
import { createRecorder } from "../record/recorder.js";
import { openTracing } from "../record/tracing.js";
import { Relay } from "../relay/relay.js";
import type { Route } from "../relay/route.js";
import { say } from "../runtime/say.js";
import { defaultDirectory, openState } from "../store/index.js";
import { type StdioServer, serveStdio } from "../transport/stdio/serve-stdio.js";
import { StdioChannel } from "../transport/stdio/stdio-channel.js";
import { certificateReporter } from "../upstream/http/certificate-errors.js";
import { openForSingleHost } from "../upstream/single-host.js";
import { Child } from "../upstream/stdio/child.js";
import { copyStderr } from "../upstream/stdio/stderr.js";
import { defineCommand } from "./command.js";

export default defineCommand({
  usage: ["wrap [--policy P] -- COMMAND…", "wrap [--policy P] --upstream URL", "wrap --policy FILE --server NAME"],
  flags: {
    ...UPSTREAM_FLAGS,
    ...RELAY_FLAGS,
    grace: { value: "TIME", help: "How long open calls may take once the host has gone (5s)" },
  },
  async run({ flags, operands, command }) {
    refuseOperands(operands);
    const source = singleSourceFrom(flags, command);
    if (!source) throw new UsageError("Say what to wrap: a command after --, --upstream URL, or --server NAME.");
    const settings = relaySettingsFrom({ ...flags, grace: flags.grace ?? "5s" });
    process.stderr.on("error", () => {});
    const log = openLog(flags.audit, { stream: "stderr", orFile: join(defaultDirectory(), "wrap-audit.jsonl") });
    const [state, tracing] = [await openState(), await openTracing()];
    const targets = await openPolicies(source, {
      floor: flags.floor,
      withoutAuth: true,
      onReload: (reload) => reportReload(recorder, reload),
    });
    const recorder = createRecorder({ log, observers: tracing && [tracing], hasher: openHasher(state, targets) });
    warnOfCredentials(targets);
    sayWhoseAppsAreOff(targets);
    const target = targets.find("/mcp") as Target;
    const route = await localRoute(target, following(targets, target));
    const relay = new Relay({ ...settings, recorder, state });
    const limits = relay.limitsFor(route);
    const onStderr = flags["server-stderr"] ? copyStderr.bind(undefined, relay.restoredValues) : undefined;
    const child = {
      environment: "inherited",
      limits,
      user: { route },
      onConnectionError: certificateReporter(target),
      onStderr: onStderr?.bind(undefined, route),
    } as const;
    const upstream = target.members ? undefined : await openForSingleHost(target, relay, child);
    const server: StdioServer = upstream
      ? { start: (host) => relay.start(host, route, upstream), close: () => upstream.close() }
      : (await import("./wrap-combined.js")).openCombined(targets, relay, onStderr);

    const stopRequested = new Promise((stop) => process.on("SIGTERM", stop).on("SIGINT", stop));
    process.on("SIGHUP", () => {
      log.reopen();
      void targets.reload();
    });
    const host = new StdioChannel(process.stdin, process.stdout, limits, settings.graceMs);
    const hasServerGone = await serveStdio({ relay, host, route, server, stopRequested, graceMs: settings.graceMs });
    const status = upstream instanceof Child ? statusAfter(upstream, hasServerGone, target, flags["server-stderr"]) : 0;
    await Promise.all([log.close(), tracing?.close()]);
    // The host may still hold our stdin open.
    process.exit(status);
  },
});

async function localRoute(first: Target, target: () => Target): Promise<Route> {
  const route: Route = { target, caller: ANONYMOUS, callerKey: "", isLocal: true, credentials: first.credentials };
  if (first.members) return route;
  // The process is the session.
  if (first.upstream.kind === "stdio") return { ...route, session: "stdio" };
  const { commandLineCredential } = await import("../auth/credentials/command-line.js");
  return { ...route, signIn: { credential: await commandLineCredential(first) } };
}

function statusAfter(
  { failure, exitCode }: Child,
  hasGone: boolean,
  { upstream }: Target,
  showsStderr: boolean,
): number {
  if (!failure.wasSent) {
    say(`${failure.detail} Check its command, ${JSON.stringify(upstream.kind === "stdio" && upstream.command[0])}.`);
    return 2;
  }
  if (!hasGone || exitCode === 0) return 0;
  if (!showsStderr) say("the server ended with an error. --server-stderr shows what it said.");
  return 1;
}
