import { type Candidate, decide, type Neighbourhood } from "./decide/decide.js";
import type { Name } from "./decide/names.js";
import type { Hit } from "./hit.js";
import type { Naming } from "./read/records.js";

/**
 * Judges the values of one message that stand under a secret's name. A second walk of the message comes to them in the
 * same order, and is given what the first one found.
 */
export class NamedValues {
  private readonly texts: string[] = [];
  private readonly hits: (readonly Hit[])[] = [];
  private next = 0;

  startWalk(): void {
    this.next = 0;
  }

  hitsIn(
    text: string,
    form: Candidate["form"],
    naming: Naming & { name: Name },
    around: Neighbourhood,
  ): readonly Hit[] {
    const index = this.next++;
    if (this.texts[index] === text) return this.hits[index] as readonly Hit[];
    const { name, detector, surroundings = "record", from = 0, to } = naming;
    const hits = decide({ name, value: text.slice(from, to), form, surroundings, detector, around });
    for (const hit of hits) {
      hit.start += from;
      hit.end += from;
    }
    this.texts[index] = text;
    this.hits[index] = hits;
    return hits;
  }
}
