import { THE_AGENT } from "#core/approval/state.ts";
import { ToolApproval } from "#crds/approval.ts";
import { API_VERSION, APPROVALS, REVOKER_ANNOTATION } from "#crds/names.ts";
import type { ApprovalRepository, ChangeListener } from "#operator/approvals/ports.ts";

/** What the API server answers to a write of an object that has changed or gone. */
export class StaleWrite extends Error {}

/** One namespace of an API server: it holds objects to the CRD's schema, and checks versions. Its watch is never behind. */
export class MemoryApprovals implements ApprovalRepository {
  #items = new Map<string, ToolApproval>();
  #listeners = new Set<ChangeListener>();
  #version = 0;

  cached = (_namespace, name) => this.#items.get(name);
  list = () => [...this.#items.values()];
  fetch = async (_namespace, name) => this.#items.get(name);

  follow(signal, listener) {
    this.#listeners.add(listener);
    signal.addEventListener("abort", () => this.#listeners.delete(listener));
  }

  async create(name, request) {
    const existing = this.#items.get(name);
    if (existing) return { approval: existing, created: false };
    const metadata = { name, namespace: request.origin.namespace, uid: `uid-${this.#version}` };
    const approval = this.#put({ apiVersion: API_VERSION, kind: APPROVALS.kind, metadata, spec: { request } });
    return { approval, created: true };
  }

  async withdraw(approval, by = THE_AGENT) {
    return this.#isCurrent(approval) ? this.revoke(approval, by) : undefined;
  }

  async replaceStatus(approval, status) {
    if (!this.#isCurrent(approval)) throw new StaleWrite(approval.metadata.name);
    return this.#put({ ...approval, status });
  }

  async patchStatus({ metadata: { name, uid } }, fields) {
    const current = this.#items.get(name);
    if (current?.metadata.uid !== uid) throw new StaleWrite(name);
    const merged = Object.entries({ ...current.status, ...fields }).filter(([, value]) => value !== null);
    return this.#put({ ...current, status: Object.fromEntries(merged) });
  }

  async delete({ metadata: { name, uid } }) {
    const before = this.#items.get(name);
    if (before?.metadata.uid !== uid) throw new StaleWrite(name);
    this.#items.delete(name);
    for (const listener of this.#listeners) listener(undefined, before);
  }

  replaceSpec(approval, spec) {
    return this.#put({ ...approval, spec });
  }

  revoke(approval, by) {
    const metadata = { ...approval.metadata, annotations: { [REVOKER_ANNOTATION]: by } };
    return this.#put({ ...approval, metadata, spec: { ...approval.spec, revoked: true } });
  }

  #isCurrent({ metadata: { name, resourceVersion } }) {
    return this.#items.get(name)?.metadata.resourceVersion === resourceVersion;
  }

  #put(object) {
    const metadata = { ...object.metadata, resourceVersion: String(++this.#version) };
    const approval = ToolApproval.parse(JSON.parse(JSON.stringify({ ...object, metadata })));
    const before = this.#items.get(metadata.name);
    this.#items.set(metadata.name, approval);
    for (const listener of this.#listeners) listener(approval, before);
    return approval;
  }
}
