import { createHash } from "node:crypto";
import type { GatedCall } from "#core/contract/link.ts";
import { quorumMark } from "#core/contract/token.ts";
import { fitPreview } from "#core/decide/preview.ts";
import type { ToolApproval } from "#crds/approval.ts";
import { type ApprovalRequest, MAX_REQUEST_BYTES, type ShownCall } from "#crds/request.ts";
import { formatDuration, type Origin } from "#crds/scalars.ts";
import type { RequestLimits } from "./limits.ts";
import { findToken, liveState } from "./observe.ts";
import type { ApprovalPorts, Caller } from "./ports.ts";

type Ports = Pick<ApprovalPorts, "approvals" | "tokens" | "digestKey" | "clock">;
type Opened = { approval: ToolApproval; created: boolean };

/** The same call always gets the same name, so replicas that race to create its approval meet in the API server. */
function baseName({ tool, argumentDigest, tier, require }: ShownCall): string {
  const slug = tool.name
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 30)
    .replace(/^-|-$/g, "");
  const hash = createHash("sha256").update(`${argumentDigest}${tier}${quorumMark(require)}`);
  return `${slug || "call"}-${hash.digest("hex").slice(0, 10)}`;
}

const attemptNumber = ({ metadata }: ToolApproval, base: string): number =>
  Number(metadata.name.slice(base.length + 1) || 1);

function nextName(call: ShownCall, earlier?: ToolApproval): string {
  const base = baseName(call);
  return earlier ? `${base}-${attemptNumber(earlier, base) + 1}` : base;
}

/** A preview gets the room that the rest leaves, so it never makes a request too large. */
function withPreview(request: ApprovalRequest, { preview }: GatedCall): ApprovalRequest {
  const room = MAX_REQUEST_BYTES - Buffer.byteLength(`${JSON.stringify(request)},"preview":`);
  return preview ? { ...request, preview: fitPreview(preview, room) } : request;
}

/** Names and creates the requests for a call. Each time it asks anew, the name gets the next number. */
export class Requests {
  readonly #ports: Ports;
  readonly #limits: RequestLimits;
  readonly #creating = new Map<string, Promise<Opened>>();

  constructor(ports: Ports, limits: RequestLimits) {
    this.#ports = ports;
    this.#limits = limits;
  }

  latest({ namespace }: Origin, call: ShownCall): ToolApproval | undefined {
    const base = baseName(call);
    return this.#ports.approvals
      .list(namespace)
      .filter(({ metadata }) => metadata.name.startsWith(base))
      .sort((a, b) => attemptNumber(a, base) - attemptNumber(b, base))
      .at(-1);
  }

  /** Makes sure that the next request can be opened, before its preview is taken. False if it is being opened already. */
  async keepPlace(caller: Caller, call: GatedCall, earlier?: ToolApproval): Promise<boolean> {
    return this.#limits.keepPlace(nextName(call, earlier), await this.#describe(caller, call, earlier));
  }

  /** Opens the request after `earlier`. Callers that come together share one write, and only the first has created it. */
  async openNext(caller: Caller, call: GatedCall, earlier?: ToolApproval): Promise<Opened> {
    const name = nextName(call, earlier);
    const key = `${caller.origin.namespace}/${name}`;
    const shared = this.#creating.get(key);
    if (shared) return { ...(await shared), created: false };
    const creating = this.#create(name, caller, call, earlier);
    this.#creating.set(key, creating);
    return creating.finally(() => this.#creating.delete(key));
  }

  async #create(name: string, caller: Caller, call: GatedCall, earlier?: ToolApproval): Promise<Opened> {
    const request = withPreview(await this.#describe(caller, call, earlier), call);
    this.#limits.reserve(name, request);
    return this.#ports.approvals.create(name, request);
  }

  async #describe(
    caller: Caller,
    { proposed, continues, waitedFor, offersPreview, preview, ...call }: GatedCall,
    earlier?: ToolApproval,
  ): Promise<ApprovalRequest> {
    const previous = await this.#previousRun(caller.origin, call, earlier);
    const { windowMs, tokenTtlMs, refusalTtlMs, holdMs, notify } = caller.terms();
    const now = this.#ports.clock.now();
    return {
      ...call,
      require: call.require?.length ? call.require : undefined,
      origin: caller.origin,
      pod: caller.pod,
      requestedAt: now.toISOString(),
      expiresAt: new Date(now.getTime() + windowMs).toISOString(),
      tokenTTL: formatDuration(tokenTtlMs),
      hold: holdMs > 0 && call.tier < 4 ? formatDuration(Math.min(holdMs, windowMs)) : undefined,
      refusalTTL: formatDuration(refusalTtlMs),
      notify,
      previous,
    };
  }

  /** The approver is warned where this very call may have run before, as it was asked for or as an edit made it. */
  async #previousRun(origin: Origin, call: ShownCall, earlier?: ToolApproval): Promise<ApprovalRequest["previous"]> {
    if (earlier?.status?.coveredBy?.usedAt) return { name: earlier.metadata.name, result: "unknown" };
    const edits = this.#ports.approvals.list(origin.namespace).filter(({ spec }) => spec.decision?.verdict === "Edit");
    for (const approval of earlier ? [earlier, ...edits] : edits) {
      if (findToken(this.#ports, approval)?.argumentDigest !== call.argumentDigest) continue;
      const { name } = approval.metadata;
      const state = await liveState(this.#ports, approval);
      const result = state.stage === "sent" ? (state.execution?.result ?? "unknown") : "unsent";
      if (result !== "unsent") return { name, result };
      if (state.releases > 0 || approval.status?.continuation) return { name, result: "unknown" };
    }
    return undefined;
  }
}
