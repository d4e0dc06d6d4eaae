import * as z from "zod";
import { InvalidInput, parseInput } from "#core/contract/errors.ts";
import type { EffectDraft, HttpCall } from "./call.ts";
import type { Content } from "./content.ts";
import { percentDecode } from "./fields.ts";
import { HTTP_RULES } from "./rules.ts";

const RefUpdate = z.object({ ref: z.string(), old: z.string(), new: z.string() });
export type RefUpdate = z.infer<typeof RefUpdate>;

/** The commands that open a push, as gitprotocol-pack(5) gives them. */
export interface Push {
  updates: RefUpdate[];
  capabilities: string[];
  options: string[];
  /** Where the packfile begins. */
  packOffset: number;
}

const SERVICE = /\/(info\/refs|git-upload-pack|git-receive-pack)$/;
const COMMAND = /^([0-9a-f]{40}|[0-9a-f]{64}) ([0-9a-f]{40}|[0-9a-f]{64}) (\S+)$/;

export const isNoCommit = (id: string): boolean => /^0+$/.test(id);

export function gitService(path: string): "discover" | "fetch" | "push" | undefined {
  const service = SERVICE.exec(percentDecode(path))?.[1];
  if (!service) return undefined;
  return service === "info/refs" ? "discover" : service === "git-upload-pack" ? "fetch" : "push";
}

/** Throws `InvalidInput`. */
export function readPush(bytes: Buffer): Push {
  const commands = readSection(bytes, 0);
  const capabilities = commands.lines.flatMap((line) => line.split("\0")[1]?.trim().split(" ") ?? []);
  const updates = commands.lines
    .map((line) => line.split("\0")[0] ?? "")
    .filter((line) => !/^shallow [0-9a-f]{40,64}$/.test(line))
    .map((line): RefUpdate => {
      if (line === "push-cert") throw new InvalidInput("a signed push cannot be judged: push without --signed");
      const [, old, next, ref] = COMMAND.exec(line) ?? [];
      if (!old || !next || !ref) throw new InvalidInput("malformed git push: expected `old-id new-id ref`");
      return { ref, old, new: next };
    });
  const options = capabilities.includes("push-options") ? readSection(bytes, commands.end) : { ...commands, lines: [] };
  return { updates, capabilities, options: options.lines, packOffset: options.end };
}

/** The pkt-lines up to the next flush. */
function readSection(bytes: Buffer, start: number): { lines: string[]; end: number } {
  const lines: string[] = [];
  for (let at = start; ; ) {
    const prefix = bytes.toString("latin1", at, at + 4);
    if (prefix === "0000") return { lines, end: at + 4 };
    const length = /^[0-9a-f]{4}$/i.test(prefix) ? Number.parseInt(prefix, 16) : 0;
    if (length < 4 || at + length > bytes.length)
      throw new InvalidInput(`malformed git push: bad pkt-line at byte ${at}`);
    lines.push(bytes.toString("utf8", at + 4, at + length).replace(/\n$/, ""));
    at += length;
  }
}

/** Commit ids bind what is pushed. The pack's own bytes differ from one attempt to the next. */
export function pushContent(
  { updates, options }: Push,
  descends: (update: RefUpdate) => boolean = () => false,
): Content {
  const keepsHistory = (update: RefUpdate): boolean =>
    !isNoCommit(update.new) && (isNoCommit(update.old) || (!update.ref.startsWith("refs/tags/") && descends(update)));
  const sorted = updates.toSorted((a, b) => (a.ref < b.ref ? -1 : 1));
  return {
    arguments: { updates: sorted, force: !updates.every(keepsHistory), ...(options.length > 0 && { options }) },
    attachments: [],
  };
}

const PushArguments = z.object({ updates: z.array(RefUpdate).optional(), force: z.boolean().default(true) });

export function gitEffects({ method, path, url, headers, arguments: args }: HttpCall): EffectDraft[] | undefined {
  const service = gitService(url.pathname);
  if (method !== (service === "discover" ? "GET" : "POST")) return undefined;
  const repository = url.host + path.replace(SERVICE, "").replace(/\.git$/, "");
  const fetch: EffectDraft = {
    class: "read",
    operation: "fetch",
    target: repository,
    summary: `fetch from ${repository}`,
  };
  if (service === "discover") return [fetch];
  if (service === "fetch") {
    return /^(application\/x-git-upload-pack-request)?$/.test(headers["content-type"] ?? "") ? [fetch] : undefined;
  }
  const { updates, force } = parseInput(PushArguments, args);
  // Before a large push, git sends an empty one to learn whether it must authenticate.
  if (updates?.length === 0) return [{ ...fetch, operation: "probe", summary: `probe ${repository}` }];
  return [pushEffect(repository, updates ?? [], force)];
}

function pushEffect(repository: string, updates: RefUpdate[], force: boolean): EffectDraft {
  const deletes = updates.some((update) => isNoCommit(update.new));
  const refs = updates.map(({ ref }) => ref);
  return {
    class: force ? "destroy" : "send",
    operation: "push",
    target: repository,
    summary: `${force && !deletes ? "force-push" : "push"} to ${repository}: ${updates.map(describe).join(", ") || "unknown refs"}`,
    text: `git push ${repository} ${refs.join(" ")}`,
    ruleMatches: force ? [{ rule: HTTP_RULES.forcePush }] : [],
    git: { repository, refs, force, updates },
  };
}

function describe({ ref, old, new: next }: RefUpdate): string {
  const name = ref.replace(/^refs\/heads\//, "");
  if (isNoCommit(next)) return `delete ${name}`;
  return isNoCommit(old) ? `new ${name} at ${next.slice(0, 8)}` : `${name} ${old.slice(0, 8)}..${next.slice(0, 8)}`;
}
