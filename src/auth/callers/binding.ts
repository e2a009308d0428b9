import type { Target } from "../../policy/policy.js";
import type { IdBinding } from "../../relay/route.js";
import type { Sealer } from "../../store/index.js";

const WRAPPED = /^sp1\.([\w-]{22})\./;

/**
 * Binds ids to one caller. A wrapped id is the upstream's id, prefixed with a signature over that id, the server and
 * the caller.
 */
export function bindIds(signer: Sealer, { org, server }: Target, callerKey: string): IdBinding {
  const purpose = (kind: string): string => JSON.stringify(["id", kind, org, server, callerKey]);
  /** A host sends its session's id with every request. */
  let lastSession: { wrapped: string; id: string } | undefined;
  return {
    wrap: (kind, id) => `sp1.${signer.sign(purpose(kind), id)}.${id}`,
    unwrap(kind, wrapped) {
      if (kind === "session" && lastSession?.wrapped === wrapped) return lastSession.id;
      const [head = "", signature] = WRAPPED.exec(wrapped) ?? [];
      const id = wrapped.slice(head.length);
      if (!signature || !signer.verify(purpose(kind), id, signature)) return undefined;
      if (kind === "session") lastSession = { wrapped, id };
      return id;
    },
  };
}
