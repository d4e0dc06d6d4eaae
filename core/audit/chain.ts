import { createHash, hash as digest, randomUUID } from "node:crypto";
import * as z from "zod";
import { canonicalJson, type Json } from "#core/contract/json.ts";
import type { Entry } from "./entry.ts";

/** The end of a chain. Each writer keeps its own chains, so that replicas need no lock. */
export type ChainHead = Entry["chain"];

export const newChain = (): ChainHead => ({ id: randomUUID(), index: 0, previous: "" });

/** Over canonical JSON, so that a log store may reorder keys or change white space. */
const hashEntry = (body: object): string => digest("sha256", canonicalJson(body as Json));

const headAfter = ({ id, index }: ChainHead, hash: string): ChainHead => ({ id, index: index + 1, previous: hash });

export function appendToChain<Body extends Pick<Entry, "version" | "namespace">>(
  body: Body,
  chain: ChainHead,
): { entry: Body & Pick<Entry, "chain" | "hash">; head: ChainHead } {
  const hash = hashEntry({ ...body, chain });
  return { entry: { ...body, chain, hash }, head: headAfter(chain, hash) };
}

/** Canonical JSON for a head that `newChain` began, in which nothing needs an escape. */
export const chainJson = ({ id, index, previous }: ChainHead): string =>
  `{"id":"${id}","index":${index},"previous":"${previous}"}`;

/** As `appendToChain`, for a body that is canonical JSON already. `chain` sorts before every other key of an entry. */
export function appendCanonical(body: Buffer, chain: ChainHead): ChainHead {
  const hash = createHash("sha256")
    .update(`{"chain":${chainJson(chain)},`)
    .update(body.subarray(1));
  return headAfter(chain, hash.digest("hex"));
}

export const ChainedEntry = z.looseObject({
  chain: z.object({ id: z.string(), index: z.int(), previous: z.string() }),
  hash: z.string(),
});
export type ChainedEntry = z.infer<typeof ChainedEntry>;

export const matchesHash = ({ hash, ...body }: ChainedEntry): boolean => hashEntry(body) === hash;
