import { createHmac, hash, randomBytes } from "node:crypto";

/** Signature 4 as a server checks it, written from AWS's description and with none of its signer's code. */

export const awsKey = () => ({
  accessKeyId: `ASIA${randomBytes(8).toString("hex").toUpperCase()}`,
  secretAccessKey: randomBytes(30).toString("base64"),
  sessionToken: randomBytes(300).toString("base64"),
});

const sha256 = (data) => hash("sha256", data);
const hmac = (key, text) => createHmac("sha256", key).update(text).digest();
const escaped = (text) =>
  encodeURIComponent(text).replace(/[!'()*]/g, (one) => `%${one.charCodeAt(0).toString(16).toUpperCase()}`);

/** Gives the scope and the body's data, or throws what is wrong. */
export function verifyAws({ method, url, headers }, body: Buffer, key) {
  const [, id, scope, names, signature] =
    /^AWS4-HMAC-SHA256 Credential=(\w+)\/(\S+), SignedHeaders=(\S+), Signature=(\w+)$/.exec(headers.authorization) ??
    [];
  if (id !== key.accessKeyId || headers["x-amz-security-token"] !== key.sessionToken) throw new Error("unknown key");
  const signed = names.split(";");
  const unsigned = Object.keys(headers).find((name) => /^(x-amz-|host$)/.test(name) && !signed.includes(name));
  if (unsigned) throw new Error(`${unsigned} is not signed`);

  const [, region, service] = scope.split("/");
  const signingKey = scope.split("/").reduce(hmac, `AWS4${key.secretAccessKey}`);
  const sign = (algorithm, ...lines) =>
    hmac(signingKey, [algorithm, headers["x-amz-date"], scope, ...lines].join("\n")).toString("hex");
  const [path, query = ""] = url.split("?");
  const payload = headers["x-amz-content-sha256"] ?? sha256(body);
  if (/^[0-9a-f]{64}$/.test(payload) && payload !== sha256(body)) throw new Error("the body has another hash");
  const canonical = [
    method,
    service === "s3" ? path : path.split("/").map(escaped).join("/"),
    [...new URLSearchParams(query)]
      .map(([name, value]) => `${escaped(name)}\0${escaped(value)}`)
      .sort()
      .join("&")
      .replaceAll("\0", "="),
    ...signed.map((name) => `${name}:${headers[name].replace(/ +/g, " ")}`),
    "",
    names,
    payload,
  ];
  if (sign("AWS4-HMAC-SHA256", sha256(canonical.join("\n"))) !== signature) throw new Error("wrong signature");
  const data = payload.startsWith("STREAMING-") ? chunkData(body, payload.includes("HMAC") && sign, signature) : body;
  return { region, service, payload, data };
}

function chunkData(body: Buffer, sign, seed: string): Buffer {
  const chunks = [];
  let [at, previous] = [0, seed];
  do {
    const end = body.indexOf("\r\n", at);
    const [size, signature] = body.toString("latin1", at, end).split(";chunk-signature=");
    const data = body.subarray(end + 2, end + 2 + Number.parseInt(size, 16));
    if (sign && signature !== sign("AWS4-HMAC-SHA256-PAYLOAD", previous, sha256(""), sha256(data)))
      throw new Error("wrong chunk signature");
    chunks.push(data);
    [at, previous] = [end + 2 + (data.length && data.length + 2), signature];
  } while (chunks.at(-1).length > 0);
  const [, checksum, signature] = /^(\S+)\s+x-amz-trailer-signature:(\w+)/.exec(body.toString("latin1", at)) ?? [];
  if (signature && signature !== sign("AWS4-HMAC-SHA256-TRAILER", previous, sha256(`${checksum}\n`)))
    throw new Error("wrong trailer signature");
  return Buffer.concat(chunks);
}
