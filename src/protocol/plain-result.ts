import { isObject, type Json } from "../wire/json.js";
import type { Message } from "../wire/message.js";

/**
 * Whether a message is a tool's result that holds some text, perhaps structured data, and no other part of MCP. Most
 * traffic is. One key that is not named here, at any level above the data, makes it an ordinary message.
 */
export function isPlainResult({ value }: Message): boolean {
  const { result } = value;
  if (!isObject(result) || !Array.isArray(result.content) || result.content.length === 0) return false;
  for (const key in value) if (key !== "jsonrpc" && key !== "id" && key !== "result") return false;
  for (const key in result)
    if (key !== "content" && key !== "structuredContent" && key !== "isError" && key !== "resultType") return false;
  return result.content.every(isPlainText);
}

function isPlainText(block: Json): boolean {
  if (!isObject(block)) return false;
  for (const key in block) if (key !== "type" && key !== "text") return false;
  return block.type === "text" && typeof block.text === "string" && block.text !== "";
}
