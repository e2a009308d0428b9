import { once } from "node:events";
import { createServer } from "node:net";
import { Pool } from "undici";
import { expect, onTestFinished, test } from "vitest";
import { endingInTurn } from "../../src/upstream/http/ending-in-turn.js";
import { gate } from "../support/relay.js";

test("a connection's end waits for its turn, and nothing before it is lost", async () => {
  const server = createServer((socket) => socket.once("data", () => socket.end("HTTP/1.1 200 OK\r\n\r\ndata: 1\n\n")));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const [asked, turn] = [gate(), gate()];
  const share = {
    turn() {
      asked.open();
      return turn.opened;
    },
  };
  const pool = new Pool(
    `http://127.0.0.1:${server.address().port}`,
    endingInTurn(() => share),
  );
  onTestFinished(() => pool.destroy().finally(() => server.close()));

  const events = [];
  const { body } = await pool.request({ method: "GET", path: "/" });
  const reading = body.text().finally(() => events.push("end"));
  await asked.opened;
  await new Promise(setImmediate);
  events.push("turn");
  turn.open();
  expect([await reading, events]).toEqual(["data: 1\n\n", ["turn", "end"]]);
});
