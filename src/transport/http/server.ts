import type { IncomingMessage, ServerResponse } from "node:http";
import Fastify, { type FastifyPluginAsync } from "fastify";
import { internalError } from "../../findings/finding.js";
import { WITHOUT_SCHEMAS } from "../../runtime/fastify-options.js";
import { addProbes, isProbe, type Readiness } from "../../runtime/probes.js";
import { type EndpointOptions, serveEndpoint } from "./endpoint.js";
import { type HttpRefusal, refuseHttp } from "./http-refusal.js";
import { Listener, type ListenerOptions } from "./listener.js";
import { answerPreflight, OriginGuard, type OriginOptions } from "./origins.js";

export interface HostServerOptions extends EndpointOptions, OriginOptions, ListenerOptions {
  readiness: Readiness;
  /** The path of the public URL, without a last slash. An ingress may or may not have taken it off. */
  pathPrefix: string;
  signInRoutes: FastifyPluginAsync;
}

const ENDPOINT = /^(?:\/[^/]+\/[^/]+)?\/mcp$/;

export async function startHostServer(options: HostServerOptions): Promise<Listener> {
  const { pathPrefix, targets } = options;
  const guard = new OriginGuard(options);
  const refuse = (response: ServerResponse, refusal: HttpRefusal): void =>
    refuseHttp(response, options.relay.recorder, refusal);
  const withoutPrefix = ({ url = "" }: IncomingMessage): string =>
    pathPrefix && url.startsWith(`${pathPrefix}/`) && !targets.find(pathOf(url)) ? url.slice(pathPrefix.length) : url;
  const app = Fastify({
    ...WITHOUT_SCHEMAS,
    exposeHeadRoutes: false,
    rewriteUrl: withoutPrefix,
    frameworkErrors: (_error, _request, reply) => refuse(reply.hijack().raw, { code: "http.bad_request" }),
  });
  addProbes(app, options.readiness);
  app.addHook("onRequest", (request, reply, next) =>
    request.is404 ? refuse(reply.hijack().raw, { code: "http.not_found" }) : next(),
  );
  await app.register(options.signInRoutes);
  await app.ready();

  /** Fastify serves the probes and sign-in. An MCP endpoint needs none of it, and reads its body under the policy's limit. */
  function routing(request: IncomingMessage, response: ServerResponse): void {
    const path = pathOf(withoutPrefix(request));
    const code = guard.checkHost(request.headers);
    if (code && !isProbe(path)) refuse(response, { code });
    else if (ENDPOINT.test(path) && !path.startsWith("/.well-known/")) toEndpoint(path, request, response);
    else app.routing(request, response);
  }

  function toEndpoint(path: string, request: IncomingMessage, response: ServerResponse): void {
    const code = guard.checkOrigin(request.headers, response);
    const found = targets.find(path);
    const target = typeof found === "object" ? found : undefined;
    if (code) refuse(response, { code, target });
    else if (request.method === "OPTIONS") answerPreflight(request.headers, response, target);
    else {
      serveEndpoint(options, path, request, response).catch((error) =>
        refuse(response, { code: "check.failed", finding: internalError(error) }),
      );
    }
  }

  const listener = new Listener(options, {
    routing,
    onConnection: () => options.relay.scheduler.loop.noteConnection(),
    close: () => app.close(),
  });
  await listener.listen().catch(async (error) => {
    await listener.close();
    throw error;
  });
  return listener;
}

/** The query is the host's own business, and never goes to the server. */
function pathOf(url: string): string {
  const query = url.indexOf("?");
  const path = query === -1 ? url : url.slice(0, query);
  return path.endsWith("/") ? path.slice(0, -1) : path;
}
