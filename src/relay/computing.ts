import { type Computation, editing, extracting, INLINE_BYTES } from "../inspect/computation.js";
import type { Inspector } from "../inspect/inspector.js";
import type { Edit } from "../wire/edit.js";
import type { Json, JsonPath } from "../wire/json.js";
import { ChannelFailure } from "./channel.js";
import type { Conversation } from "./conversation.js";

const TOO_LONG = `A part of the message that Sallyport has to read itself is over ${INLINE_BYTES / 1024} KiB.`;

/**
 * The way to read or edit a message outside inspection. Done directly, that would hold up every organisation for as long
 * as a peer likes. Each method rejects with a `ChannelFailure` if the work is past a limit.
 */
export class Computing {
  /** `wasSent` is for those failures: whether a server may have acted. */
  constructor(
    private readonly inspector: Inspector,
    private readonly conversation: Conversation,
    private readonly wasSent: boolean,
  ) {}

  async run<Args extends unknown[], Result extends object>(
    computation: Computation<Args, Result>,
    bytes: Buffer,
    ...args: Args
  ): Promise<Result> {
    const { route, share } = this.conversation;
    const outcome = await this.inspector.compute(computation, bytes, args, route.target(), share);
    if ("result" in outcome) return outcome.result;
    const { code, detail, stack } = outcome.failure;
    throw stack === undefined ? new ChannelFailure(code, this.wasSent, detail) : Object.assign(new Error(), { stack });
  }

  /** The same buffer if there is no edit. */
  async edit(bytes: Buffer, edits: readonly Edit[]): Promise<Buffer> {
    return edits.length === 0 ? bytes : (await this.run(editing, bytes, edits)).edited;
  }

  async textsIn(bytes: Buffer, ...paths: JsonPath[]): Promise<(string | undefined)[]> {
    const texts = await this.run(extracting, bytes, paths);
    if (texts.includes(null)) throw new ChannelFailure("limit.message_bytes", this.wasSent, TOO_LONG);
    return texts as (string | undefined)[];
  }

  async valuesIn(bytes: Buffer, ...paths: JsonPath[]): Promise<(Json | undefined)[]> {
    return (await this.textsIn(bytes, ...paths)).map((text) => text && JSON.parse(text));
  }
}
