import { recently } from "#core/contract/memo.ts";
import type { EffectClass } from "#crds/scalars.ts";

/** `run` is not a class: it says that the tool's argument, such as a command or a query, decides the effect. */
export type VerbClass = Exclude<EffectClass, "unknown"> | "run";

/** Words that are nearly always the verb of a name in which they stand. */
const CLEAR_VERBS: Record<VerbClass, string> = {
  read: `get list ls read describe show fetch retrieve find lookup inspect obtain browse explore enumerate calculate
    analyze analyse summarize summarise compare explain validate detect identify determine recommend suggest evaluate rank rerank
    predict recognize extract convert translate parse geocode think wait sleep whoami cat grep glob pwd cd du
    wc tail exists discover diagnose visualize simulate peek gather examine infer assess classify decode`,
  write: `create add update edit modify write save put patch insert upsert append replace rename move copy duplicate
    set configure attach detach assign unassign mark unmark unresolve reopen unarchive unlink unpin unstar unwatch
    unfollow unsubscribe subscribe initialize init register mkdir touch cp mv reorder enable disable activate
    deactivate apply install upgrade restore recover rebase sync synchronize migrate provision submit adjust associate
    disassociate untag unlock unhide hide dismiss acknowledge complete finish organize persist memorize remember
    ingest reindex rollback revert restart reboot resume pause suspend cordon uncordon promote demote renew fill undo
    redo close click press hover scroll drag navigate select alter allocate resize rebuild regenerate redeploy undelete
    unset increment decrement enqueue enroll reassign reschedule prioritize mute unmute snooze logout interact`,
  send: `send resend publish reply forward notify invite upload announce broadcast tweet retweet dispatch emit respond`,
  spend: `pay buy purchase sell withdraw deposit donate bid fund rent lease reserve`,
  destroy: `delete remove destroy drop purge erase wipe truncate terminate kill prune flush uninstall cancel abort
    discard clear reset expire evict drain deregister unregister unpublish deprovision decommission shutdown rm rmdir
    forget overwrite teardown obliterate shred del void nuke expunge undeploy`,
  privilege: `grant revoke authorize deauthorize impersonate assume elevate rotate unprotect protect unban ban unblock
    approve unapprove reject deny chmod chown sudo authenticate login`,
  run: `execute exec eval invoke`,
};

/** Words that are as often nouns (`merge_request`, `workflow_run`). They count only where no clear verb does. */
const NOUNLIKE_VERBS: Record<VerbClass, string> = {
  read: `search query view check count diff status info stats statistics history log logs top preview print display
    download load scan scrape crawl lint estimate measure monitor help health ping version summary overview details
    detail metrics report blame tree head filter sort render screenshot snapshot trace audit usage locate plot quote
    forecast echo return provide compute output whois sample ask poll receive metadata reflect`,
  write: `commit checkout stash stage store record import export generate make build tag label link pin star watch
    follow fork clone branch lock archive open change toggle switch start stop schedule scale deploy release merge
    trigger retry rerun launch mount cherry pick join leave accept note draft type format place new manage play test
    backup cache index rate vote react connect disconnect confirm increase decrease turn resolve verify refresh
    continue attempt setup handoff escalate`,
  send: `post push comment message email mail share mention sms contact request review`,
  spend: `book order charge refund transfer trade checkout payout`,
  destroy: `clean cleanup trash`,
  privilege: `block permit allow`,
  run: `run call shell bash sh terminal command cmd`,
};

export const wordSet = (words: string): ReadonlySet<string> => new Set(words.trim().split(/\s+/));

/** Where a word stands under two classes, the earlier and milder one holds. */
function lexicon(table: Record<VerbClass, string>): ReadonlyMap<string, VerbClass> {
  const entries = Object.entries(table).flatMap(([verbClass, words]) =>
    [...wordSet(words)].map((word): [string, VerbClass] => [word, verbClass as VerbClass]),
  );
  return new Map(entries.reverse());
}

export const clearVerbs = lexicon(CLEAR_VERBS);
export const nounlikeVerbs = lexicon(NOUNLIKE_VERBS);

export const isChangingVerb = (word: string): boolean => (clearVerbs.get(word) ?? "read") !== "read";

/** The class that a word has when it is known to be a verb. */
export function classifyVerb(word: string): Exclude<EffectClass, "unknown"> | undefined {
  const verbClass = clearVerbs.get(word) ?? nounlikeVerbs.get(word);
  return verbClass === "run" ? undefined : verbClass;
}

/** `listHTTPRoutes`, `list-http-routes` and `list_http_routes` all give list, http, routes. */
export const splitWords = (text: string): string[] => [...cachedWords(text)];

const cachedWords = recently((text) =>
  (text.match(/[A-Z]{1,40}(?![a-z])|[A-Z]?[a-z]+|\d+/g) ?? []).map((word) => word.toLowerCase()),
);
