import type { Socket } from "node:net";
import { type buildConnector, Client, type Pool } from "undici";
import type { Share } from "../../scheduler/share.js";

/** About what Node.js and undici take over a connection that has ended. */
const ENDING_MS = 0.2;

/**
 * Has a pool learn of each connection's end in a turn of the scheduler. When a server goes down, all its streams end at
 * once, and a thousand of them would hold up every organisation for a tenth of a second.
 */
export function endingInTurn(share: () => Share | undefined): Pool.Options {
  return {
    factory(origin, options) {
      const { connect: open } = options as { connect: buildConnector.connector };
      const connect: buildConnector.connector = (address, callback) =>
        open(address, (error, socket) => (error ? callback(error, null) : callback(null, delayEnd(socket, share))));
      return new Client(origin, { ...options, connect });
    },
  };
}

/** To its reader, it is as if the peer had closed a moment later. A stream is told of its end by a `push` of null. */
function delayEnd<Connection extends Socket>(socket: Connection, share: () => Share | undefined): Connection {
  const push = socket.push.bind(socket);
  socket.push = (chunk, encoding) => {
    const turn = chunk === null ? share()?.turn(ENDING_MS) : undefined;
    if (!turn) return push(chunk, encoding);
    void turn.then(() => {
      push(null);
      socket.read(0);
    });
    return false;
  };
  return socket;
}
