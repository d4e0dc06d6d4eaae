import { createHash, createHmac, type Hash, type Hmac, hash } from "node:crypto";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { SignatureV4 } from "@smithy/signature-v4";
import type { CredentialValue } from "#core/contract/credential.ts";
import { InvalidInput } from "#core/contract/errors.ts";
import { MAX_SPOOLED_BYTES, Spool } from "../protocols/http/spool.ts";
import { forwardedHeaders } from "../transport/headers.ts";
import type { Outgoing } from "../transport/messages.ts";
import { type SignLink, signChunks } from "./aws-chunks.ts";
import { type AgentSignature, isPayloadHash, PAYLOAD_HEADER, readSignature, SIGNED_CHUNKS } from "./aws-signature.ts";

type AwsKey = Extract<CredentialValue, { kind: "aws" }>;

/** These sign a path as it is sent. Every other service has it normalised and escaped again. */
const S3_SERVICES = ["s3", "s3-object-lambda", "s3-outposts", "s3express"];
const TOKEN_HEADER = "x-amz-security-token";
/** For the streamed bodies that wait to be hashed. */
const disk = { bytes: MAX_SPOOLED_BYTES };

/** Signs a request again with the real key, for the region and the service of the agent's own signature. */
export async function signAgain(request: Outgoing, key: AwsKey, signingDate: Date): Promise<Outgoing> {
  const { region, service, signedHeaders } = readSignature(request.headers) as AgentSignature;
  const uriEscapePath = !S3_SERVICES.includes(service);
  const signer = new SignatureV4({
    credentials: key,
    region,
    service,
    uriEscapePath,
    applyChecksum: false,
    sha256: Sha256,
  });
  const { body, payload } = await payloadOf(request);
  const { [TOKEN_HEADER]: _agentsToken, ...headers } = request.headers;
  if (PAYLOAD_HEADER in headers) headers[PAYLOAD_HEADER] = payload;
  if (Buffer.isBuffer(body) && "content-length" in headers) headers["content-length"] = String(body.length);

  const covered = Object.entries(forwardedHeaders(headers)).filter(
    ([name]) => signedHeaders.includes(name) || name.startsWith("x-amz-"),
  );
  const signed = await signer.sign(
    {
      ...{ method: request.method, protocol: request.url.protocol, hostname: request.url.hostname },
      ...pathAndQuery(request.path),
      headers: { ...Object.fromEntries(covered), host: headers.host ?? request.url.host, [PAYLOAD_HEADER]: payload },
    },
    {
      signingDate,
      signableHeaders: new Set(signedHeaders.filter((name) => name in headers)),
      // The signer takes the body's hash from this header, which is signed only if it is sent.
      unsignableHeaders: new Set(PAYLOAD_HEADER in headers ? [] : [PAYLOAD_HEADER]),
    },
  );
  const { authorization = "", "x-amz-date": date = "" } = signed.headers;
  Object.assign(
    headers,
    { authorization, "x-amz-date": date },
    key.sessionToken && { [TOKEN_HEADER]: key.sessionToken },
  );
  if (!body || !SIGNED_CHUNKS.includes(payload)) return { ...request, headers, body };

  const scope = `${date.slice(0, 8)}/${region}/${service}/aws4_request`;
  let previous = authorization.slice(-64);
  const signLink: SignLink = async (algorithm, hashes) => {
    previous = await signer.sign([algorithm, date, scope, previous, ...hashes].join("\n"), { signingDate });
    return previous;
  };
  const chunks = signChunks(Buffer.isBuffer(body) ? [body] : body, signLink);
  return {
    ...request,
    headers,
    body: Buffer.isBuffer(body) ? await buffer(chunks) : Readable.from(chunks, { objectMode: false }),
  };
}

/** What the signature says of the body. One that is at hand is hashed again, since the sidecar may have rewritten it. */
async function payloadOf({ headers, body }: Outgoing): Promise<{ body: Outgoing["body"]; payload: string }> {
  const declared = headers[PAYLOAD_HEADER];
  if (declared !== undefined && !isPayloadHash(declared)) return { body, payload: declared };
  if (body === undefined || Buffer.isBuffer(body)) return { body, payload: hash("sha256", body ?? "") };
  return declared === undefined ? hashedOnDisk(body) : { body, payload: declared };
}

/** The signature leaves ahead of the body that it covers. */
async function hashedOnDisk(source: Readable): Promise<{ body: Readable; payload: string }> {
  const [spool, sum] = [await Spool.open(disk), createHash("sha256")];
  try {
    if (!(await spool.fill(source[Symbol.asyncIterator]()))) throw new InvalidInput("the body is too large to sign");
    for await (const chunk of spool.read()) sum.update(chunk);
  } catch (error) {
    await spool.close();
    throw error;
  }
  const body = Readable.from(spool.read(), { objectMode: false }).once("close", () => void spool.close());
  return { body, payload: sum.digest("hex") };
}

function pathAndQuery(target: string): { path: string; query: Record<string, string[]> } {
  const [path = ""] = target.split("?", 1);
  const query = new Map<string, string[]>();
  for (const [name, value] of new URLSearchParams(target.slice(path.length))) {
    if (!query.get(name)?.push(value)) query.set(name, [value]);
  }
  return { path, query: Object.fromEntries(query) };
}

/** Node's own hashes, in the form that the signer takes. */
class Sha256 {
  readonly #hash: Hash | Hmac;

  constructor(key?: string | ArrayBuffer | ArrayBufferView) {
    this.#hash = key === undefined ? createHash("sha256") : createHmac("sha256", key as string | Uint8Array);
  }

  update(data: string | ArrayBuffer | ArrayBufferView): void {
    this.#hash.update(data as string | Uint8Array);
  }

  async digest(): Promise<Uint8Array> {
    return this.#hash.digest();
  }
}
