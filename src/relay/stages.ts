import { internalError, refusing } from "../findings/finding.js";
import { ChannelFailure } from "./channel.js";
import { confirm } from "./confirmation/confirm.js";
import { takeApproval } from "./confirmation/take-approval.js";
import { checkPassedHeaders } from "./http/passed-headers.js";
import { checkHeaders, mirrorHeaders } from "./http/request-headers.js";
import { recallMasks, rememberMasks, watchForEchoes } from "./restoring/stages.js";
import { countInShadow, judgeInShadow } from "./shadow/stages.js";
import { admit, claimId, recordIntent } from "./stages/admission.js";
import { keepOutOfSharedCaches } from "./stages/cache-scope.js";
import { bindIds, restoreIds } from "./stages/caller-ids.js";
import { applyOwnEdits } from "./stages/editing.js";
import { enforce, fetchNeeds, inspect, inspectAgainIfPolicyChanged } from "./stages/inspection.js";
import { learn } from "./stages/learning.js";
import { dropStrays, openFromHost, openFromServer } from "./stages/opening.js";
import { limitRate } from "./stages/rate-limits.js";
import type { Stage, Transit } from "./transit.js";

// A message's whole life. Every transport, `scan` and `test` run these lists.
//
//   channel → frame → the stages below → conclude (`conclusion.ts`) → the other channel
//
// Whatever ends a request, be it an answer, a refusal, a cancellation, a lost peer or a shutdown, closes it in the
// request table. That writes its audit line, and the host is answered once the line is with the operating system.

const HOST_TO_SERVER: readonly Stage[] = [
  inspect, // parse it, and run the checks
  takeApproval, // an answer to Sallyport's own question ends here
  openFromHost, // open it in the request table, or find the server's request that it answers
  checkHeaders, // its HTTP headers agree with its body
  checkPassedHeaders, // those that passHeaders names hold no secret
  admit, // the audit log is up, the id is free, and there is room
  recallMasks, // look up the masks in a call, and inspect it again with the values that may go back
  fetchNeeds, // wait for a list that a check lacked, and inspect again
  judgeInShadow, // note what a shadow policy would do
  enforce, // stop if the verdict refuses it
  restoreIds, // give task ids and request state the values that the server made
  confirm, // wait for the user's approval
  inspectAgainIfPolicyChanged,
  countInShadow,
  limitRate,
  applyOwnEdits,
  mirrorHeaders, // its HTTP headers follow the edited body
  claimId, // no other replica has this id open
  recordIntent,
  watchForEchoes, // the values that went back are masked if the server repeats them
];

const SERVER_TO_HOST: readonly Stage[] = [
  inspect,
  dropStrays, // log lines, and what no one waits for any more
  openFromServer, // find the request that it answers, or open it in the request table
  fetchNeeds,
  judgeInShadow,
  learn, // lists go to the catalogue, and the session's version to the route
  enforce,
  rememberMasks, // store the values behind its masks
  bindIds, // tie task ids and request state to this caller
  keepOutOfSharedCaches,
  applyOwnEdits,
];

/** Runs a message through its list, until a stage stops it. `onWait` is called before each wait for a peer or a user. */
export async function runStages(transit: Transit, onWait: () => void): Promise<void> {
  const stages = transit.from === "host" ? HOST_TO_SERVER : SERVER_TO_HOST;
  try {
    for (let index = 0; index < stages.length; index++) {
      let step = (stages[index] as Stage)(transit);
      if (step instanceof Promise) step = await step;
      if (typeof step === "object" && "wait" in step) {
        onWait();
        step = await Promise.race([step.wait, transit.request.closed.wait().then(() => undefined)]);
      }
      // A request can be cancelled, or fail, while a stage waits.
      transit.stop = transit.request?.state === "closed" ? "drop" : step;
      if (transit.stop) return;
    }
  } catch (error) {
    if (!transit.request) throw error;
    transit.stop = {
      refuse: error instanceof ChannelFailure ? refusing(error.code, error.detail) : internalError(error),
    };
  }
}
