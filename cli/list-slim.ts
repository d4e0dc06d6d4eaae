import type { Kube, Query } from "#kube/client.ts";
import type { Collection } from "#kube/resources.ts";

/** Reads a list page by page, and keeps only what `slim` makes of each item. A fleet's whole pods take hundreds of megabytes. */
export async function listSlim<Item, Kept>(
  kube: Pick<Kube, "pages">,
  collection: Collection<Item>,
  query: Query,
  slim: (item: Item) => Kept,
): Promise<Kept[]> {
  const kept: Kept[] = [];
  for await (const { items } of kube.pages(collection, query)) kept.push(...items.map(slim));
  return kept;
}
