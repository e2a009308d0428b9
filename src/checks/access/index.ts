import { META } from "../../protocol/protocol.js";
import { ANY_KEY, type Check } from "../check.js";
import { ACCESS_CODES } from "./codes.js";
import { checkMethods } from "./methods.js";
import { checkNames } from "./names.js";
import { checkServerRequests } from "./server-requests.js";

/** The `allow` and `deny` lists, and `serverRequests.allow`. */
export const access: Check<keyof typeof ACCESS_CODES> = {
  codes: ACCESS_CODES,
  section: "policy",
  ignoresPlainResults: true,
  reliesOn: {
    params: ["capabilities", "inputRequests", "result", "error", ["inputResponses", ANY_KEY, "roots"]],
    result: ["inputRequests", "result", "error", "roots"],
    error: [["data", "elicitations"]],
    inputRequest: ["method"],
    meta: [META.clientCapabilities],
    capabilities: ["sampling", "elicitation", "roots"],
  },
  run: (inspection) => checkMethods(inspection).concat(checkNames(inspection), checkServerRequests(inspection)),
};
