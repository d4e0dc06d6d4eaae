import { createHash } from "node:crypto";
import type { Answer, ExecutionReport } from "#core/contract/link.ts";
import type { ToolApproval } from "#crds/approval.ts";
import { API_VERSION, APPROVALS, REVOKER_ANNOTATION } from "#crds/names.ts";
import type { ApprovalRequest, ShownCall } from "#crds/request.ts";
import { formatDuration } from "#crds/scalars.ts";
import { isStatus } from "#kube/client.ts";
import { approvals } from "#kube/resources.ts";
import { HttpError } from "../api/http.ts";
import type { Identity } from "../api/identity.ts";
import { routesOrDefault } from "../chat/settings.ts";
import { MARKER_GRACE_MS } from "../store/lua.ts";
import { answerOf } from "./answer.ts";
import { Caps } from "./caps.ts";
import type { Dependencies } from "./dependencies.ts";
import { useGrants } from "./granting.ts";
import { isFrom, refusalAgainst, refusalEnd, toRefusal } from "./refusals.ts";
import { THE_AGENT } from "./status.ts";
import { approvalToken } from "./token.ts";

/** Retries that raced for one token are still arriving for a moment after its call has ended. */
const STRAGGLER_MS = 5000;

type Needs = Pick<
  Dependencies,
  "settings" | "kube" | "keys" | "informers" | "policyStore" | "stores" | "announcer" | "metrics"
>;

/** The same call always gets the same name, so replicas that race to create its approval meet in the API server. */
function baseName({ tool, argumentDigest, tier }: ShownCall): string {
  const slug = tool.name
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 30)
    .replace(/^-|-$/g, "");
  return `${slug || "call"}-${createHash("sha256").update(`${argumentDigest}${tier}`).digest("hex").slice(0, 10)}`;
}

/** Where sidecars bring their gated calls. */
export class ApprovalService {
  readonly #services: Needs;
  readonly #caps: Caps;
  readonly #opening = new Map<string, Promise<{ stored: ToolApproval; created: boolean }>>();

  constructor(services: Needs) {
    this.#services = services;
    this.#caps = new Caps(services);
  }

  async request(identity: Identity, call: ShownCall): Promise<Answer> {
    const { origin } = identity;
    const known = this.#services.informers.approvals.in(origin.namespace);
    const refusal = refusalAgainst(this.#services, origin, call);
    if (refusal) return { state: "denied", ...refusal };

    const base = baseName(call);
    const attemptOf = ({ metadata: { name } }: ToolApproval): number => Number(name.slice(base.length + 1) || 1);
    let latest = known
      .filter(({ metadata }) => metadata.name.startsWith(base))
      .sort((a, b) => attemptOf(a) - attemptOf(b))
      .at(-1);
    // What a person said of this very call comes before any grant.
    const decided = latest?.spec.decision && latest.spec.decision.verdict !== "Grant" ? latest : undefined;
    const answer =
      (decided && (await this.#inForce(decided, identity, call))) ?? (await useGrants(this.#services, origin, call));
    if (answer) return answer;

    for (;;) {
      const earlier = latest && latest !== decided ? await this.#inForce(latest, identity, call) : undefined;
      if (earlier) return earlier;
      const { stored, created } = await this.#open(
        latest ? `${base}-${attemptOf(latest) + 1}` : base,
        identity,
        call,
        latest,
      );
      if (created) return { ...answerOf(stored, undefined, new Date()), joined: false } as Answer;
      latest = stored;
    }
  }

  /** Answers once the request is no longer pending, or when the signal aborts. */
  async wait(identity: Identity, name: string, signal: AbortSignal): Promise<Answer> {
    const { informers } = this.#services;
    let stored = await this.#own(identity, name);
    const { namespace, uid } = stored.metadata;
    const done = new AbortController();
    let wake = (): void => {};
    informers.approvals.follow(done.signal, (now) => now?.metadata.uid === uid && wake());
    signal.addEventListener("abort", () => wake());
    try {
      for (;;) {
        const changed = new Promise<void>((resolve) => {
          wake = resolve;
        });
        stored = [informers.approvals.get(namespace, name)].find((now) => now?.metadata.uid === uid) ?? stored;
        const answer = await this.#answer(stored);
        if (answer.state === "closed" && answer.reason !== "spent") await this.#markTold(stored);
        if (answer.state !== "pending" || signal.aborted) return answer;
        await changed;
      }
    } finally {
      done.abort();
    }
  }

  /** An agent may give up a request or an approval, and may not lift a denial. */
  async withdraw(identity: Identity, name: string): Promise<Answer> {
    const { kube } = this.#services;
    const home = approvals(identity.origin.namespace);
    const stored = await this.#own(identity, name, true);
    if (stored.spec.revoked || ["Deny", "Edit"].includes(stored.spec.decision?.verdict ?? ""))
      return this.#answer(stored);
    const metadata = {
      resourceVersion: stored.metadata.resourceVersion,
      annotations: { [REVOKER_ANNOTATION]: THE_AGENT },
    };
    try {
      return await this.#answer(await kube.patch(home, name, { metadata, spec: { revoked: true } }));
    } catch (error) {
      if (isStatus(error, 409)) return this.withdraw(identity, name);
      throw error;
    }
  }

  async report(identity: Identity, { approval, result, finishedAt }: ExecutionReport): Promise<void> {
    const { kube, informers } = this.#services;
    const stored = await this.#own(identity, approval.name);
    if (stored.metadata.uid !== approval.uid) throw unknownApproval(approval.name);
    if (stored.status?.execution) return;
    const execution = { result, finishedAt, pod: identity.pod().metadata.name };
    informers.approvals.update(
      await kube.patchStatus(approvals(identity.origin.namespace), stored.metadata, { execution }),
    );
  }

  /** Absent where this attempt is over and its agent knows, so that a repeat asks anew. */
  async #inForce(stored: ToolApproval, { origin }: Identity, call: ShownCall): Promise<Answer | undefined> {
    const {
      spec: { request, decision, revoked },
      status,
    } = stored;
    if (request.argumentDigest !== call.argumentDigest || !isFrom(stored, origin)) return undefined;
    const answer = await this.#answer(stored);
    if (answer.state === "pending" || answer.state === "edited") return answer;
    if (answer.state === "approved") return decision?.verdict === "Grant" ? undefined : answer;

    const refused = !revoked && refusalEnd(stored) > new Date();
    // Whoever changed the arguments did not want the original, and it is not put to them again.
    if (decision?.verdict === "Edit" && refused && status?.phase !== "Expired")
      return { state: "denied", ...toRefusal(stored) };
    if (decision?.verdict === "Deny") return refused ? answer : undefined;
    if (decision?.verdict === "Grant" || (answer.state === "closed" && answer.reason === "withdrawn")) return undefined;
    if (answer.state === "closed" && answer.reason === "spent") {
      return status?.execution && Date.now() - Date.parse(status.execution.finishedAt) > STRAGGLER_MS
        ? undefined
        : answer;
    }
    // A sidecar that took its token too late has told the agent already.
    return status?.execution?.result !== "unsent" && (await this.#markTold(stored)) ? answer : undefined;
  }

  /** An agent hears once how its request ended. True for that once. */
  #markTold({ metadata }: ToolApproval): Promise<boolean> {
    return this.#services.stores.memos.isFirst(`told:${metadata.uid}`, MARKER_GRACE_MS);
  }

  async #answer(stored: ToolApproval): Promise<Answer> {
    const { keys, stores } = this.#services;
    const { request, decision } = stored.spec;
    const refusal = decision ? undefined : refusalAgainst(this.#services, request.origin, request);
    if (refusal) return { state: "denied", ...refusal };
    const phase = stored.status?.phase ?? "Pending";
    const token =
      phase === "Pending" || phase === "Approved"
        ? approvalToken(stored, keys.derive("digest", request.origin.namespace))
        : undefined;
    return answerOf(stored, token && (await stores.tokens.stateOf(token)), new Date());
  }

  async #own({ origin }: Identity, name: string, fresh = false): Promise<ToolApproval> {
    const { kube, informers } = this.#services;
    const stored =
      (fresh ? undefined : informers.approvals.get(origin.namespace, name)) ??
      (await kube.find(approvals(origin.namespace), name));
    if (!stored || !isFrom(stored, origin)) throw unknownApproval(name);
    return stored;
  }

  /** Callers that come together share one write, and only the first has created it. */
  async #open(name: string, identity: Identity, call: ShownCall, earlier?: ToolApproval) {
    const { namespace } = identity.origin;
    const key = `${namespace}/${name}`;
    const shared = this.#opening.get(key);
    if (shared) return { stored: (await shared).stored, created: false };

    const { kube } = this.#services;
    const request = this.#requestOf(identity, call, earlier);
    this.#caps.reserve(name, request);
    const body = { apiVersion: API_VERSION, kind: APPROVALS.kind, metadata: { name }, spec: { request } };
    const opening = kube.create(approvals(namespace), body).then(
      (stored) => ({ stored, created: true }),
      async (error) =>
        isStatus(error, 409)
          ? { stored: await kube.get(approvals(namespace), name), created: false }
          : Promise.reject(error),
    );
    this.#opening.set(key, opening);
    return opening.finally(() => this.#opening.delete(key));
  }

  /** The approval whose edit produced this very call. */
  #editedInto({ argumentDigest }: ShownCall, { origin }: Identity): ToolApproval | undefined {
    const { informers, keys } = this.#services;
    const edits = informers.approvals.in(origin.namespace).filter(({ spec }) => spec.decision?.verdict === "Edit");
    return edits.find(
      (edit) => approvalToken(edit, keys.derive("digest", origin.namespace))?.argumentDigest === argumentDigest,
    );
  }

  #requestOf(identity: Identity, call: ShownCall, earlier?: ToolApproval): ApprovalRequest {
    const { policyStore, settings } = this.#services;
    const pod = identity.pod();
    const { windowMs, tokenTtlMs, refusalTtlMs, notify } = policyStore.compile(policyStore.forPod(pod)).ruleset
      .approval;
    const before = earlier && earlier.spec.decision?.verdict !== "Edit" ? earlier : this.#editedInto(call, identity);
    const sent =
      before?.status?.token &&
      before.spec.decision?.verdict !== "Grant" &&
      !["Expired", "Revoked"].includes(before.status.phase ?? "");
    const result = before?.status?.execution?.result ?? "unknown";
    return {
      ...call,
      origin: identity.origin,
      pod: pod.metadata.name,
      requestedAt: new Date().toISOString(),
      expiresAt: new Date(Date.now() + windowMs).toISOString(),
      tokenTTL: formatDuration(tokenTtlMs),
      refusalTTL: formatDuration(refusalTtlMs),
      notify: routesOrDefault(notify, settings.receivers),
      previous: sent && result !== "unsent" ? { name: before.metadata.name, result } : undefined,
    };
  }
}

const unknownApproval = (name: string): HttpError =>
  new HttpError(404, "not-found", `this workload has no request named ${name}`);
