import { spend } from "../../scheduler/allowance.js";
import { DISK, type Files } from "../loading/files.js";
import type { LockFile } from "../loading/lock-file.js";
import { PolicyError, type Problem, startOf } from "../loading/problem.js";
import { type Stamp, type Stamps, stampOf } from "./stamps.js";

const MICROSECONDS_PER_BYTE = { text: 2, lock: 0.1 };

export interface Contents {
  texts: Map<string, string>;
  locks: Map<string, LockFile>;
}

/** What the files held when they last loaded. */
export interface Earlier {
  texts: Contents["texts"] | undefined;
  /** Present if these are to be loaded again, in place of what is on disk now. */
  again?: Contents;
}

/** The outcome of loading a set of files once. It is plain data, so that it can come from another thread. */
export interface Attempt<Value> {
  value?: Value | undefined;
  problems?: readonly Problem[];
  contents: Contents;
  stamps: Stamps;
}

/** Never throws, so that one organisation's file cannot stop the others. */
export function attempt<Value>(load: (files: Files) => Value, { texts, again }: Earlier): Attempt<Value> {
  const contents: Contents = { texts: new Map(), locks: new Map() };
  const stamps = new Map<string, Stamp | undefined>();
  const stamp = (path: string, kind: keyof Files): void => {
    stamps.set(path, stampOf(path));
    spend((stamps.get(path)?.size ?? 0) * MICROSECONDS_PER_BYTE[kind]);
  };
  const files: Files = {
    text(path, at) {
      stamp(path, "text");
      const text = again?.texts.get(path) ?? DISK.text(path, at);
      contents.texts.set(path, text);
      // An empty file is a valid policy, but far more often the result of a full disk or a failed script.
      if (text.trim() === "" && texts?.get(path)?.trim())
        throw errorIn(path, "The file has become empty.", "If you mean an empty policy, write version: 1.");
      return text;
    },
    lock(path, at) {
      stamp(path, "lock");
      const lock = again?.locks.get(path) ?? DISK.lock(path, at);
      contents.locks.set(path, lock);
      return lock;
    },
  };
  try {
    return { value: load(files), contents, stamps };
  } catch (error) {
    const [first = ""] = stamps.keys();
    const { problems } =
      error instanceof PolicyError ? error : errorIn(first, `Loading failed unexpectedly (${(error as Error).name}).`);
    return { problems, contents, stamps };
  }
}

function errorIn(path: string, message: string, hint?: string): PolicyError {
  return new PolicyError([{ at: startOf({ path, label: path }), message, hint }]);
}
