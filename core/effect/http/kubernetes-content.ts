import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import { parse as parseYaml } from "yaml";
import { InvalidInput } from "#core/contract/errors.ts";
import { stringifyJson } from "#core/contract/json.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import { type Content, parseMediaType, readContent, readOpaque, sha256 } from "./content.ts";
import { memberAt, stringsAt } from "./fields.ts";

const PROTOBUF_MAGIC = "k8s\0";
/** The API server's own limit on a body. */
const MAX_YAML_BYTES = 3 * 1024 * 1024;

const SECRETS_PATH = /^\/api\/v1\/namespaces\/[^/]+\/secrets(\/|$)/;

/** A Secret's values are bound and scanned, but stay out of the arguments, which approvers see and CB4A keeps. */
export function kubernetesContent(bytes: Buffer, { pathname }: URL, contentType?: string): Content {
  const content = objectContent(bytes, contentType);
  const { body, object = body } = content.arguments;
  const isOptions = memberAt(object, "dryRun") !== undefined;
  if (!SECRETS_PATH.test(pathname) || object === undefined || isOptions) return content;
  const [name = ""] = stringsAt(object, "metadata", "name");
  return {
    arguments: { object: { metadata: { name } }, upload: { bytes: bytes.length, sha256: sha256(bytes) } },
    attachments: [{ path: "body", text: stringifyJson(object) }],
  };
}

/** The API server takes JSON, YAML and protobuf. Typed clients, `kubectl create` among them, send protobuf. */
function objectContent(bytes: Buffer, contentType?: string): Content {
  if (bytes.toString("latin1", 0, 4) === PROTOBUF_MAGIC) return protobufContent(bytes);
  const content = readContent(bytes, contentType);
  const { essence } = parseMediaType(contentType);
  if (essence.endsWith("json") && content.arguments.upload) {
    throw new InvalidInput("the body is malformed JSON, or has too many values for a Kubernetes object");
  }
  const isYaml = essence.endsWith("yaml") && bytes.length > 0;
  return isYaml && typeof content.arguments.body !== "object" ? yamlContent(bytes, content) : content;
}

/** YAML readers differ in what `yes` and `010` mean, so the text is what is bound. The object only informs. */
function yamlContent(bytes: Buffer, text: Content): Content {
  if (bytes.length > MAX_YAML_BYTES) throw new InvalidInput(`a YAML body is over ${MAX_YAML_BYTES} bytes`);
  try {
    const object = parseJson(JSON.stringify(parseYaml(bytes.toString(), { logLevel: "error", uniqueKeys: false })));
    return { ...text, arguments: { ...text.arguments, object } };
  } catch {
    // The parser's message quotes the line, which may hold a secret.
    throw new InvalidInput("malformed YAML in the request's body");
  }
}

/** Without each kind's schema, only what all kinds share can be named: `Unknown.raw`, its `metadata`, and its `name`. */
function protobufContent(bytes: Buffer): Content {
  const name = [2, 1, 1].reduce(protobufField, bytes.subarray(PROTOBUF_MAGIC.length));
  const { arguments: bound, attachments } = readOpaque(bytes, "body");
  const object = { metadata: { name: Buffer.from(name).toString() }, strings: printableStrings(bytes) };
  return { arguments: { ...bound, object }, attachments };
}

/** What an approver can read of the object. */
const printableStrings = (bytes: Buffer): string[] =>
  bytes.toString("latin1", PROTOBUF_MAGIC.length).match(/[ -~]{3}[ -~]*/g) ?? [];

/** The last value of a length-delimited field, which is the one that counts. */
function protobufField(message: Uint8Array, number: number): Uint8Array {
  const reader = new BinaryReader(message);
  let found: Uint8Array = new Uint8Array();
  try {
    while (reader.pos < reader.len) {
      const [field, type] = reader.tag();
      if (field === number && type === WireType.LengthDelimited) found = reader.bytes();
      else reader.skip(type, field);
    }
  } catch {
    throw new InvalidInput("malformed protobuf in the request's body");
  }
  return found;
}
