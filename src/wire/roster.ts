/** An item's place in a `Roster`. */
export class RosterEntry<Item> {
  previous: RosterEntry<Item> = this;
  next: RosterEntry<Item> = this;

  constructor(public item: Item | undefined) {}
}

/**
 * Items that come and go with every request, oldest first. It is a linked list because a busy `Set` or `Map` keeps
 * outgrowing its hash table, and the old tables keep their items alive until a full garbage collection.
 */
export class Roster<Item> {
  size = 0;
  private readonly ends = new RosterEntry<Item>(undefined);

  add(item: Item): RosterEntry<Item> {
    const { ends } = this;
    const entry = new RosterEntry(item);
    entry.previous = ends.previous;
    entry.next = ends;
    ends.previous = ends.previous.next = entry;
    this.size++;
    return entry;
  }

  remove(entry: RosterEntry<Item>): void {
    entry.previous.next = entry.next;
    entry.next.previous = entry.previous;
    entry.previous = entry.next = entry;
    entry.item = undefined;
    this.size--;
  }

  items(): Item[] {
    const items: Item[] = [];
    for (let at = this.ends.next; at !== this.ends; at = at.next) items.push(at.item as Item);
    return items;
  }
}
