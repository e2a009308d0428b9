import type { CodeEntry, Finding } from "../../findings/finding.js";
import { itemsAt, stringAt, valueAt } from "../../wire/json.js";
import type { Message } from "../../wire/message.js";
import { matchesOrigin, plainUrl } from "../../wire/origin-pattern.js";
import type { Check } from "../check.js";
import { entriesIn } from "../definitions.js";

const SETTING = ["events", "webhooks"];
const WEBHOOK_URL = ["params", "delivery", "url"];
const remedy =
  "Poll or stream the events or, if the receiver may get them unchecked, add its origin to events.webhooks.";

const EVENT_CODES = {
  "event.webhook_denied": {
    severity: "medium",
    section: "policy",
    meaning: "The subscription would have the server post events straight to a URL, past every check.",
    remedy,
    exception: "events.webhooks",
  },
  "event.webhook_withheld": {
    severity: "info",
    section: "policy",
    meaning: "Delivery by webhook was not offered to the host. An event type that has no other was left out.",
    remedy,
    exception: "none: needs content",
  },
} satisfies Record<string, CodeEntry>;

/** `events.webhooks` (SEP-3415). Polled and streamed events pass through Sallyport, and need no check of their own. */
export const events: Check<keyof typeof EVENT_CODES> = {
  codes: EVENT_CODES,
  section: "policy",
  ignoresPlainResults: true,
  reliesOn: {
    params: [
      ["delivery", "url"],
      ["delivery", "mode"],
    ],
  },
  run: ({ message, from, policy }) => {
    const { webhooks } = policy.settings.events;
    if (from === "host") return checkSubscription(message, webhooks);
    return webhooks.length === 0 ? withholdWebhooks(message) : [];
  },
};

/** Other methods count too if they ask for a webhook, since drafts of the extension put `delivery` on them. */
function checkSubscription({ method, value }: Message, origins: readonly string[]): Finding[] {
  const asksForWebhook = method === "events/subscribe" || stringAt(value, "params", "delivery", "mode") === "webhook";
  if (!asksForWebhook || method === "events/unsubscribe") return [];
  const url = plainUrl(valueAt(value, ...WEBHOOK_URL));
  if (url && origins.some((origin) => matchesOrigin(origin, url))) return [];
  const about = { subject: url?.hostname, origin: url?.origin };
  return [{ code: "event.webhook_denied", path: WEBHOOK_URL, stop: "refuse", setting: SETTING, ...about }];
}

function withholdWebhooks(message: Message): Finding[] {
  return entriesIn(message, "events").flatMap(({ path, name, value }): Finding[] => {
    const modes = itemsAt(value, "delivery");
    const webhooks = modes.flatMap((mode, index) => (mode === "webhook" ? [[...path, "delivery", index]] : []));
    if (webhooks.length === 0) return [];
    // Clients reject the whole list if one event type has no way of delivery.
    const removed = webhooks.length === modes.length ? [path] : webhooks;
    const edits = removed.map((at) => ({ op: "remove", path: at }) as const);
    return [{ code: "event.webhook_withheld", path, edits, setting: SETTING, subject: name }];
  });
}
