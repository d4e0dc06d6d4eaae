import type { TLSSocket } from "node:tls";
import type { Request } from "express";
import type { Kube } from "#kube/client.ts";
import { configMaps } from "#kube/resources.ts";
import { HttpError } from "../api/http.ts";

/** The API server as it calls an aggregated API. It has already checked the user's rights, and it alone names them. */
export class FrontProxy {
  /** As PEM. */
  ca = "";
  #names: string[] = [];
  #userHeaders: string[] = [];
  /** The name in each connection's certificate, which is slow to read. */
  readonly #peers = new WeakMap<TLSSocket, string>();

  async refresh(kube: Pick<Kube, "get">): Promise<void> {
    const { data = {} } = await kube.get(configMaps("kube-system"), "extension-apiserver-authentication");
    this.ca = data["requestheader-client-ca-file"] ?? "";
    this.#names = JSON.parse(data["requestheader-allowed-names"] ?? "null") ?? [];
    this.#userHeaders = JSON.parse(data["requestheader-username-headers"] ?? "null") ?? [];
  }

  authenticate(request: Request): string {
    const socket = request.socket as TLSSocket;
    const name = this.#peers.get(socket) ?? String(socket.getPeerCertificate().subject?.CN);
    this.#peers.set(socket, name);
    // With no CA of its own, a TLS server would accept a client certificate from any public one.
    const trusted = this.ca !== "" && socket.authorized && (this.#names.length === 0 || this.#names.includes(name));
    if (!trusted) throw new HttpError(401, "Unauthorized", "the audit API answers only the API server");
    return this.#userHeaders.map((header) => request.get(header)).find(Boolean) ?? "";
  }
}
