import { getPriority, setPriority } from "node:os";

let hasGivenWay = false;

/** Where cores are scarce, the event loop and light jobs come first. Only on Linux does a thread have its own priority. */
export function giveWay(): void {
  if (!hasGivenWay && process.platform === "linux") setPriority(Math.min(19, getPriority() + 10));
  hasGivenWay = true;
}
