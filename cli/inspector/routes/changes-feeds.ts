import { records } from "#kube/audit.ts";
import { isStatus, type Kube, type Page, type Query } from "#kube/client.ts";
import { approvals, type Collection, freezes, type KubeObject, policies } from "#kube/resources.ts";
import { pause } from "#runtime/backoff.ts";
import type { Change, Topic } from "../contract.ts";

const WATCH_SECONDS = 60;
/** A tab that has heard of new records waits 3 s before it reads again, so asking sooner would show nothing sooner. */
const RECORDS_POLL_MS = { quiet: 2000, afterNews: 3000 };

interface Following {
  kube: Kube;
  scope?: string;
  /** How far each topic has been passed on. The feeds keep it current. */
  versions: URLSearchParams;
  signal: AbortSignal;
}

type Feed = AsyncIterable<Change>;
type WatchEvent<Item> =
  | { type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK"; object: Item }
  | { type: "ERROR"; object: { code: number; message: string } };

/** The cluster no longer knows what has changed since that version. */
export class TooOld extends Error {}

/** Once this resolves, no later change is missed. */
export async function openFeeds(following: Following): Promise<Feed[]> {
  const feeds = await Promise.all([
    watch(following, "approvals", approvals(following.scope), (approval, deleted) => ({
      type: "approval",
      approval,
      deleted,
    })),
    watchTopic(following, "policies", policies),
    watchTopic(following, "freezes", freezes),
    followRecords(following),
  ]);
  return feeds.filter((feed) => feed !== undefined);
}

const firstOf = (kube: Kube, { path }: Collection<unknown>, query?: Query): Promise<Page<unknown>> =>
  kube.call("GET", path, { query: { ...query, limit: 1 } });

async function watch<Item extends KubeObject>(
  { kube, versions, signal }: Following,
  topic: Topic,
  collection: Collection<Item>,
  toChange: (item: Item, deleted: boolean) => Change,
): Promise<Feed> {
  const resourceVersion = versions.get(topic) || (await firstOf(kube, collection)).metadata.resourceVersion;
  const query = { resourceVersion, allowWatchBookmarks: "true", timeoutSeconds: WATCH_SECONDS };
  const events = await kube.watch<WatchEvent<Item>>({ path: collection.path }, query, signal);
  versions.set(topic, resourceVersion ?? "");
  return (async function* () {
    for await (const { type, object } of events) {
      if (type === "ERROR") throw object.code === 410 ? new TooOld() : new Error(object.message);
      if (type !== "BOOKMARK") yield toChange(object, type === "DELETED");
      versions.set(topic, object.metadata.resourceVersion ?? "");
    }
  })();
}

/** Policies and freezes of the whole cluster are in another namespace, where not everyone may look. */
async function watchTopic(
  following: Following,
  topic: Topic,
  collection: (namespace?: string) => Collection<KubeObject>,
): Promise<Feed | undefined> {
  for (const namespace of new Set([undefined, following.scope])) {
    try {
      return await watch(following, topic, collection(namespace), () => ({ type: "outdated", topic }));
    } catch (error) {
      if (!isStatus(error, 403) && !isStatus(error, 404)) throw error;
    }
  }
  return undefined;
}

/** The audit API has no watch. It may be absent or down, which the pages that need it say, and approvals go on. */
async function followRecords({ kube, scope, versions, signal }: Following): Promise<Feed> {
  const hasNews = async (): Promise<boolean> => {
    const arrivedAfter = versions.get("records") || undefined;
    const { items, metadata } = await firstOf(kube, records(scope), { arrivedAfter, skipRest: "true" });
    // Without news the mark moves too, so that the records of other namespaces are passed over only once.
    versions.set("records", metadata.resourceVersion ?? "");
    return !arrivedAfter || items.length > 0;
  };
  // An audit API that hangs must not hold up the inbox.
  if (!versions.has("records")) await Promise.race([hasNews().catch(() => undefined), pause(1000, signal)]);
  return (async function* () {
    for (let isNews = false; ; ) {
      // All tabs hear of the same records, and would otherwise read again at the same moment.
      await pause(RECORDS_POLL_MS[isNews ? "afterNews" : "quiet"] * (0.75 + Math.random() / 2), signal);
      if (signal.aborted) return;
      isNews = await hasNews().catch(() => false);
      if (isNews) yield { type: "outdated", topic: "records" };
    }
  })();
}
