import {
  close,
  constants,
  fstat,
  fstatSync,
  mkdirSync,
  open,
  openSync,
  read,
  type Stats,
  write,
  writeSync,
} from "node:fs";
import { stat } from "node:fs/promises";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { say } from "../runtime/say.js";

/** Standard error belongs to the host that started `wrap`, which may never read it. The log then moves to `orFile`. */
export type AuditDestination = "stdout" | { file: string } | { stream: "stderr"; orFile: string };

export const NEWLINE = 0x0a;

/** Where the log's bytes go. No call blocks the event loop, and the log makes one call at a time. */
export interface AuditSink {
  /**
   * Gets ready for a batch, opening the file anew if asked to or if it was moved. Having done so, it says whether the
   * file ends in the middle of a line.
   */
  prepare(reopen: boolean): Promise<{ endsMidLine: boolean } | undefined>;
  /** Resolves to the number of bytes taken, which may be fewer than given. */
  write(bytes: Buffer): Promise<number>;
  close(): Promise<void>;
}

export function openSink(destination: AuditDestination): AuditSink {
  if (destination === "stdout") return standardStream(process.stdout);
  return "file" in destination
    ? file(destination.file)
    : withFallback(standardStream(process.stderr), destination.orFile);
}

const writeLater = promisify(write);

/** Returns 0 if a pipe is full. A pipe never blocks, so it is written `atOnce`, without the cost of another thread. */
async function writeSome(fd: number, bytes: Buffer, atOnce = false): Promise<number> {
  try {
    return atOnce ? writeSync(fd, bytes) : (await writeLater(fd, bytes)).bytesWritten;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EAGAIN") return 0;
    throw error;
  }
}

/** Node.js sets a pipe to non-blocking when it makes the `stream` for it. */
function standardStream(stream: NodeJS.WriteStream & { fd: number }): AuditSink {
  const kind = fstatSync(stream.fd);
  const isPipe = kind.isFIFO() || kind.isSocket();
  const nothing = async (): Promise<undefined> => undefined;
  return {
    prepare: nothing,
    // Half of a diagnostic may still be waiting in the stream, and a line must not land in the middle of it.
    write: async (bytes) => (stream.writableLength > 0 ? 0 : writeSome(stream.fd, bytes, isPipe)),
    close: nothing,
  };
}

/** How long a pipe may stay full before its reader counts as absent. Answers wait meanwhile. */
const UNREAD_MS = 1000;

function withFallback(stream: AuditSink, path: string): AuditSink {
  let fallback: AuditSink | undefined;
  let fullSince: number | undefined;
  /** The start of a line that the stream took only part of. The file gets that line whole. */
  let cut = Buffer.alloc(0);

  async function writeToStream(bytes: Buffer): Promise<number | undefined> {
    const taken = await stream.write(bytes).catch(() => undefined);
    if (taken === undefined) return undefined;
    const lineStart = bytes.subarray(0, taken).lastIndexOf(NEWLINE) + 1;
    cut = Buffer.concat([lineStart === 0 ? cut : Buffer.alloc(0), bytes.subarray(lineStart, taken)]);
    fullSince = taken > 0 ? undefined : (fullSince ?? performance.now());
    return fullSince !== undefined && performance.now() - fullSince > UNREAD_MS ? undefined : taken;
  }

  return {
    prepare: async (reopen) => fallback?.prepare(reopen),
    async write(bytes) {
      if (fallback) return fallback.write(bytes);
      const taken = await writeToStream(bytes);
      if (taken !== undefined) return taken;
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      fallback = file(path);
      say(`nothing reads standard error, so the audit log goes on in ${path}`);
      return Math.max(0, (await fallback.write(Buffer.concat([cut, bytes]))) - cut.length);
    },
    close: async () => fallback?.close(),
  };
}

/** Non-blocking, since a thread stuck on a named pipe would keep the process from exiting. */
const APPEND = constants.O_WRONLY | constants.O_APPEND | constants.O_CREAT | constants.O_NONBLOCK;
const FILE_MODE = 0o640;
/**
 * Looking for the file takes as long as writing to it. While lines come several at a time, a look holds for this long,
 * and the next begins before that time is up.
 */
const BUSY_CHECK_MS = 50;

function file(path: string): AuditSink {
  let fd = openSync(path, APPEND, FILE_MODE);
  let opened: Stats | undefined;

  let checkedAt = Number.NEGATIVE_INFINITY;
  let busyAt = Number.NEGATIVE_INFINITY;
  let hasMoved = true;

  async function check(): Promise<void> {
    const [startedAt, before] = [performance.now(), opened];
    const atPath = await stat(path).catch(() => undefined);
    if (opened === before) hasMoved ||= atPath === undefined || atPath.ino !== opened?.ino || atPath.dev !== opened.dev;
    checkedAt = Math.max(checkedAt, startedAt);
  }

  async function isStillAtPath(): Promise<boolean> {
    const now = performance.now();
    if (now - Math.min(busyAt, checkedAt) > BUSY_CHECK_MS) await check();
    else if (now - checkedAt > BUSY_CHECK_MS / 2) void check();
    return !hasMoved;
  }

  return {
    async prepare(reopen) {
      if (!reopen && (await isStillAtPath())) return undefined;
      const previous = fd;
      fd = await promisify(open)(path, APPEND, FILE_MODE);
      await promisify(close)(previous);
      opened = await promisify(fstat)(fd);
      hasMoved = false;
      return opened.isFile() ? { endsMidLine: await endsMidLine(path, opened.size) } : undefined;
    },
    write(bytes) {
      if (bytes.indexOf(NEWLINE) < bytes.length - 1) busyAt = performance.now();
      return writeSome(fd, bytes);
    },
    close: () => promisify(close)(fd),
  };
}

async function endsMidLine(path: string, size: number): Promise<boolean> {
  // A log may be writable but not readable.
  const fd = size === 0 ? undefined : await promisify(open)(path, "r").catch(() => undefined);
  if (fd === undefined) return false;
  try {
    const { buffer, bytesRead } = await promisify(read)(fd, Buffer.alloc(1), 0, 1, size - 1);
    return bytesRead === 1 && buffer[0] !== NEWLINE;
  } finally {
    await promisify(close)(fd);
  }
}
