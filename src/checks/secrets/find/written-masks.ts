import { HIDDEN_TEXT_MARK } from "../../poisoning/mark.js";
import { type Finder, hitAt } from "../hit.js";
import { ANY_STAND_IN, MASKED_DATE, MASKS } from "../mask.js";

export const WRITTEN_MASK = "mask";
/** Form encoding writes a space as `+`. */
const HIDDEN_TEXT = HIDDEN_TEXT_MARK.replace(/[[\]]/g, "\\$&").replaceAll(" ", "[ +]");
const ANY_MASK = new RegExp(`${MASKS.source}|${ANY_STAND_IN.source}|${HIDDEN_TEXT}`, "g");

/** All that Sallyport puts in place of a value. A model that has read it in a file may save it over the real value. */
export const findWrittenMasks: Finder = (text, hits) => {
  ANY_MASK.lastIndex = 0;
  for (let mask = ANY_MASK.exec(text); mask; mask = ANY_MASK.exec(text)) {
    hits.push(hitAt(text, mask.index, ANY_MASK.lastIndex, WRITTEN_MASK));
  }
};
findWrittenMasks.shortest = MASKED_DATE.length;
