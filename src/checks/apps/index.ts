import type { Finding } from "../../findings/finding.js";
import { resultsIn } from "../../protocol/locate.js";
import { APPS_EXTENSION } from "../../protocol/protocol.js";
import { stringAt } from "../../wire/json.js";
import { isUiUri } from "../../wire/uri.js";
import { ANY_KEY, type Check, type CheckResult, combine, type Inspection, mapFindings } from "../check.js";
import { addTextCopy, withholdCapability } from "./apps-off.js";
import { checkApp } from "./check-app.js";
import { APP_CODES, type AppCode } from "./codes.js";
import { appsIn, isKnownView, mayHideApp, objectsIn } from "./find-apps.js";
import { appDenial } from "./grants.js";
import { rejectionsIn } from "./rejections.js";
import { checkCallOfHiddenTool, checkListedTools, hideResultFromApps } from "./tools.js";
import { checkViewLinks } from "./views.js";

export { type AppDocument, appDocumentsIn } from "./documents.js";
export { type AppGrants, type AppSummary, describeApps } from "./summary.js";
export { visibilityOf } from "./tools.js";
export { viewUrisOf } from "./views.js";

const RESOURCE_KEYS = ["uri", "uriTemplate", "mimeType", "contentType", "text", "blob", "_meta", "meta"];
const OPENAI_KEYS = ["openai/outputTemplate", "openai/widgetAccessible", "openai/visibility"];

/** Holds every app in a message to the policy. It sees the masked message, since that is the page that a host gets. */
export const apps: Check<AppCode> = {
  codes: APP_CODES,
  section: "apps",
  ignoresPlainResults: true,
  reliesOn: {
    params: ["messages"],
    result: ["content", "messages"],
    inputRequest: ["params"],
    chatMessage: ["content"],
    definition: ["_meta"],
    resource: RESOURCE_KEYS,
    block: [...RESOURCE_KEYS.filter((key) => key !== "uriTemplate"), "type", "resource", "content"],
    capabilities: [["extensions", APPS_EXTENSION]],
    meta: [
      "ui/resourceUri",
      ...OPENAI_KEYS,
      ["openai/widgetCSP", ANY_KEY],
      ...["resourceUri", "visibility", "entrypoints", "domain", "linkTrustedDomains"].map((key) => ["ui", key]),
      ...["csp", "permissions"].map((key) => ["ui", key, ANY_KEY]),
    ],
  },
  rewrite: checkApps,
  rejections: (inspection) => {
    const found = inspection.policy.settings.apps.onViolation === "reject" ? checkApps(inspection) : [];
    return mapFindings(found, rejectionsIn);
  },
};

function checkApps(inspection: Inspection): CheckResult {
  if (inspection.from === "host")
    return combine([withholdCapability(inspection), checkRead(inspection), checkCallOfHiddenTool(inspection)]);
  if (mayHideApp(inspection)) return "tools";
  const results: CheckResult[] = [withholdCapability(inspection)];
  const found = appsIn(inspection);
  for (const app of found) results.push(checkApp(app, inspection));
  for (const result of resultsIn(inspection.message)) {
    const { tools } = result.value;
    if (tools) results.push(checkListedTools(objectsIn(tools, [...result.path, "tools"]), inspection));
    results.push(
      checkViewLinks(result, inspection, "result"),
      hideResultFromApps(result, inspection),
      addTextCopy(result, found, inspection),
    );
  }
  return combine(results);
}

/**
 * Refuses the read of a denied app before it reaches the server. If the URI is not yet known to be an app, the result
 * is refused instead.
 */
function checkRead({ message, policy, known }: Inspection): Finding[] {
  const uri = message.method === "resources/read" ? stringAt(message.value, "params", "uri") : undefined;
  if (uri === undefined || !(isUiUri(uri) || isKnownView(known, uri))) return [];
  const setting = appDenial(policy, uri);
  return setting ? [{ code: "app.denied", path: ["params", "uri"], stop: "refuse", setting, subject: uri }] : [];
}
