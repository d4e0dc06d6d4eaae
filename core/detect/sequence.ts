import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Effect, RuleMatch } from "#core/contract/effect.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { isCertain, secretsIn } from "./credentials.ts";
import { isInternalHost, leavesPod } from "./destination.ts";
import { isTokenRequest } from "./exposure.ts";
import type { Formats } from "./formats.ts";
import { graveClasses } from "./leak.ts";
import { type MaskPlace, Masks } from "./masks.ts";
import { findPersonalData } from "./personal.ts";
import { weighInResult } from "./provenance.ts";
import { DETECTOR_RULES } from "./rules.ts";
import { eachFeature, extractFeatures, sampleFeatures } from "./sketch.ts";

const MAX_CONVERSATIONS = 64;
const MAX_READS = 64;
const MAX_FEATURES = 512;
const MAX_PLACES = 256;
const MAX_SCANNED = 65_536;
const MAX_NAMED_CALLS = 5;

/** A payload that draws on this many reads, with at least `MIN_EVIDENCE` features of each, combines them. */
const MANY_READS = 4;
const MIN_EVIDENCE = 2;
/** New code echoes the code around it. Inside the pod, a file counts only if this much of it is copied. */
const COPIED_SHARE = 0.5;
/** A burst is this many destructive calls among the last `BURST_WINDOW` that changed anything. */
const BURST = 5;
const BURST_WINDOW = 20;

interface Read {
  label: string;
  features: Uint32Array;
}

interface Conversation {
  reads: Read[];
  sensitiveReads: string[];
  /** The latest calls that changed something. */
  changes: { label: string; destroys: boolean }[];
  readTargets: Set<string>;
  destinations: Set<string>;
}

/** As much of a history as one call is judged by, as plain data. */
export interface HistoryExcerpt {
  masks: MaskPlace[];
  conversations: Map<string, Conversation>;
}

/** What one pod's calls add up to, by conversation. It keeps hashes and labels, and none of the content. */
export class History {
  /** For the whole pod, since a mask may come back in another conversation, or in none. */
  readonly masks = new Masks();
  readonly #conversations = new LRUCache<string, Conversation>({ max: MAX_CONVERSATIONS });

  constructor(excerpt?: HistoryExcerpt) {
    this.masks.remember(excerpt?.masks ?? []);
    for (const [key, past] of excerpt?.conversations ?? []) this.#conversations.set(key, past);
  }

  /** A copy, which later calls do not change. */
  excerptFor(calls: Proposal[]): HistoryExcerpt {
    const keys = new Set(calls.map(conversationKey));
    const conversations = new Map([...this.#conversations.entries()].filter(([key]) => keys.has(key)));
    return { masks: this.masks.places, conversations: structuredClone(conversations) };
  }

  ruleMatches(effect: Effect, proposal: Proposal): RuleMatch[] {
    const past = effect.class === "read" ? undefined : this.#conversations.get(conversationKey(proposal));
    if (!past) return [];
    const findings = [
      [DETECTOR_RULES.aggregation, combinedReads(effect, past)],
      [DETECTOR_RULES.exfiltration, isNewOutlet(effect, past) ? past.sensitiveReads : []],
      [DETECTOR_RULES.destruction, burstBefore(effect, past)],
    ] as const;
    return findings.filter(([, calls]) => calls.length > 0).map(([rule, calls]) => ({ rule, detail: named(calls) }));
  }

  /** Notes a call that ran. `label` is how a later finding names it. */
  remember(proposal: Proposal, effects: Effect[], label: string): void {
    const past = this.#conversation(proposal);
    for (const effect of effects) {
      if (effect.class === "read") addBounded(past.readTargets, effect.target);
      // Fetching from a host does not make it a place that this conversation sends to.
      else if (leavesPod(effect)) addBounded(past.destinations, effectDestination(effect));
    }
    if (effects.some(readsSecret)) noteSensitive(past, label);
    if (effects.some((effect) => effect.class !== "read")) {
      pushBounded(
        past.changes,
        { label, destroys: effects.some((effect) => effect.class === "destroy") },
        BURST_WINDOW,
      );
    }
  }

  /** Notes what a call returned. */
  rememberResult(proposal: Proposal, effects: Effect[], text: string, label: string, formats?: Formats): void {
    this.rememberGist(proposal, gistOf({ proposal, effects, text }, formats), label);
  }

  rememberGist(proposal: Proposal, { isSensitive, features }: Gist, label: string): void {
    if (isSensitive) noteSensitive(this.#conversation(proposal), label);
    if (features) pushBounded(this.#conversation(proposal).reads, { label, features }, MAX_READS);
  }

  #conversation(proposal: Proposal): Conversation {
    const key = conversationKey(proposal);
    const past = this.#conversations.get(key) ?? {
      reads: [],
      sensitiveReads: [],
      changes: [],
      readTargets: new Set(),
      destinations: new Set(),
    };
    this.#conversations.set(key, past);
    return past;
  }
}

/** All that a history keeps of a result. */
export interface Gist {
  isSensitive: boolean;
  features?: Uint32Array;
}

/** What a call returned. */
export interface Returned {
  proposal: Proposal;
  effects: Pick<Effect, "class" | "target" | "text">[];
  text: string;
}

export function gistOf({ proposal, effects, text }: Returned, formats?: Formats): Gist {
  if (text === "" || !effects.every((effect) => effect.class === "read") || isTokenRequest(proposal))
    return { isSensitive: false };
  const head = text.slice(0, MAX_SCANNED);
  const isSensitive =
    graveClasses(findPersonalData(head)).length > 0 ||
    secretsIn(head, formats).some((secret) => isCertain(weighInResult(secret, head, proposal)));

  const features = extractFeatures(head);
  if (features.size < MIN_EVIDENCE) return { isSensitive };
  // What the agent itself put in the question, it did not learn from the answer.
  const asked = effects.map((effect) => `${effect.target} ${effect.text}`).join(" ");
  eachFeature(asked, (echoed) => features.delete(echoed));
  return { isSensitive, features: sampleFeatures(features, MAX_FEATURES) };
}

/** The reads whose content is in the payload. What several reads share counts for the first of them only. */
function combinedReads(effect: Effect, { reads, readTargets }: Conversation): string[] {
  const isEdit = effect.class === "write" && readTargets.has(hashText(effect.target));
  if (reads.length < MANY_READS || isEdit || effect.git) return [];
  const unclaimed = extractFeatures(effect.payload.map(({ text }) => text).join("\n"));
  const size = unclaimed.size;
  const drawnOn = reads.filter(({ features }) => {
    let evidence = 0;
    for (const feature of features) if (unclaimed.delete(feature)) evidence++;
    return evidence >= MIN_EVIDENCE;
  });
  const isMostlyNew = !leavesPod(effect) && size - unclaimed.size < size * COPIED_SHARE;
  return drawnOn.length < MANY_READS || isMostlyNew ? [] : drawnOn.map(({ label }) => label);
}

function isNewOutlet(effect: Effect, { destinations }: Conversation): boolean {
  const sends = effect.class === "send" || (effect.payload.length > 0 && !isInternalHost(effect.host));
  return sends && !destinations.has(hashText(effectDestination(effect)));
}

function burstBefore(effect: Effect, { changes }: Conversation): string[] {
  const earlier = effect.class === "destroy" ? changes.filter(({ destroys }) => destroys) : [];
  return earlier.length + 1 >= BURST ? earlier.map(({ label }) => label) : [];
}

/** A tool's message goes to its recipient. Anything else goes to a host. */
function effectDestination({ class: effectClass, host, target, http, git, shell }: Effect): string {
  return host === "" || (effectClass === "send" && !http && !git && !shell) ? target : host;
}

/** Each analyser has its own rule for reading a secret store or a credential file, and names it so. */
const readsSecret = (effect: Effect): boolean =>
  effect.class === "read" &&
  effect.ruleMatches.some(({ rule }) => rule.tier > 1 && /secret|credential/.test(rule.name));

function noteSensitive({ sensitiveReads }: Conversation, label: string): void {
  if (!sensitiveReads.includes(label)) pushBounded(sensitiveReads, label, MAX_NAMED_CALLS);
}

function named(labels: string[]): string {
  const more = labels.length - MAX_NAMED_CALLS;
  return `after ${labels.slice(-MAX_NAMED_CALLS).join(", ")}${more > 0 ? ` and ${more} more` : ""}`;
}

/** A slice of a string keeps all of it alive, and an agent's text may be huge or secret. A digest is neither. */
const hashText = (text: string): string => hash("sha256", text, "base64");

const conversationKey = ({ session }: Proposal): string => (session ? hashText(session) : "");

function pushBounded<Item>(items: Item[], item: Item, limit: number): void {
  if (items.push(item) > limit) items.shift();
}

function addBounded(names: Set<string>, text: string): void {
  const name = hashText(text);
  names.delete(name);
  names.add(name);
  if (names.size > MAX_PLACES) names.delete(names.values().next().value as string);
}
