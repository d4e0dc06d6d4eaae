import type { BuiltInRule } from "#core/contract/effect.ts";
import type { Json } from "#core/contract/json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import { evidentSecretsUnder, isCertain, secretsIn } from "#core/detect/credentials.ts";
import { isTokenRequest } from "#core/detect/exposure.ts";
import type { Formats } from "#core/detect/formats.ts";
import { findInstructions, instructionsIn } from "#core/detect/instructions.ts";
import { type MaskPlace, maskCredentials, starredPlaces } from "#core/detect/masks.ts";
import { isPackageMetadata, weighInResult } from "#core/detect/provenance.ts";
import { DETECTOR_RULES } from "#core/detect/rules.ts";
import { describeSecret, type Secret } from "#core/detect/secret.ts";
import { MAX_CREDENTIAL, unfinishedFrom } from "#core/detect/unfinished.ts";
import { rewriteTexts } from "#core/detect/walk.ts";
import type { Ruleset } from "#core/policy/ruleset.ts";
import type { Finding } from "#crds/request.ts";

const { resultCredential, resultInjection, weakCredential, weakInjection } = DETECTOR_RULES;

/** How much of what was released is read again with the next chunk, for a name or a phrase that began there. */
const LOOK_BACK = 768;

type ResultPolicy = Pick<Ruleset, "disabled" | "maskResults" | "formats">;

export interface ResultListener {
  /** Hears where masks were put, once the agent is to get them. */
  masked?(places: MaskPlace[]): void;
  /** Hears of weak evidence, which passes unchanged. */
  noted?(finding: Finding): void;
}

export type ResultScan =
  | { verdict: "pass" }
  | { verdict: "mask"; value: Json; findings: Finding[] }
  | { verdict: "withhold"; findings: Finding[] };

/** The call has run, so scanning its result can only withhold or mask it. */
export function scanResult(
  value: Json,
  proposal: Proposal,
  ruleset: ResultPolicy,
  listener: ResultListener = {},
): ResultScan {
  const weigher = new Weigher(proposal, listener);
  const seeks = sought(proposal, ruleset);
  const labels = new Set<string>();
  const places: MaskPlace[][] = [];
  let injection: string | undefined;
  const masked = rewriteTexts(value, (text, name) => {
    if (text.length < 8) return text;
    if (seeks.instructions) injection ??= weigher.instructions(text);
    const secrets = seeks.credentials ? weigher.certain(evidentSecretsUnder(name, text, ruleset.formats), text) : [];
    for (const { label } of secrets) labels.add(label);
    if (secrets.length === 0) return text;
    const shown = maskCredentials(text, secrets, name);
    places.push(shown.places);
    return shown.text;
  });
  const findings = resultFindings(labels, injection);
  if (findings.length === 0) return { verdict: "pass" };
  if (injection || !masks(proposal, ruleset)) return { verdict: "withhold", findings };
  listener.masked?.(places.flat());
  return { verdict: "mask", value: masked, findings };
}

export interface ScannedChunk {
  /** What may go to the agent now. */
  bytes: Buffer;
  /** What was noticed for the first time. */
  findings: Finding[];
  /** Once true, the stream must end, and nothing more is released. */
  withhold: boolean;
}

/** Scans a result as it arrives. Clean bytes come out unchanged, and a mask is as long as what it covers. */
export class ResultStream {
  readonly #seeks: ReturnType<typeof sought>;
  readonly #masks: boolean;
  readonly #formats?: Formats;
  readonly #listener: ResultListener;
  readonly #weigher: Weigher;
  readonly #reported = new Set<string>();
  /** The end of what was released, then what is held back, with one character for each byte. */
  #window = "";
  /** The released part of the window, as the agent got it. */
  #shown = "";
  #withheld = false;

  constructor(proposal: Proposal, ruleset: ResultPolicy, listener: ResultListener = {}) {
    this.#listener = listener;
    this.#weigher = new Weigher(proposal, listener);
    this.#formats = ruleset.formats;
    this.#seeks = sought(proposal, ruleset);
    this.#masks = masks(proposal, ruleset);
  }

  push(chunk: Buffer): ScannedChunk {
    if (this.#withheld) return { bytes: Buffer.alloc(0), findings: [], withhold: true };
    this.#window += chunk.toString("latin1");
    return this.#release(this.#seeks.credentials ? unfinishedFrom(this.#window, this.#formats) : this.#window.length);
  }

  end(): ScannedChunk {
    return this.#withheld ? this.push(Buffer.alloc(0)) : this.#release(this.#window.length);
  }

  #release(limit: number): ScannedChunk {
    const window = this.#window;
    const from = this.#shown.length;
    if (limit <= from) return { bytes: Buffer.alloc(0), findings: [], withhold: false };

    const bytes = Buffer.from(window, "latin1");
    const injection = this.#seeks.instructions
      ? this.#weigher.instructions(bytes.toString(), bytes.toString("utf8", 0, from))
      : undefined;
    const found = this.#seeks.credentials ? secretsIn(window, this.#formats) : [];
    const released = found.filter(({ start, end }) => end > from && start < limit);
    const secrets = this.#weigher.certain(released, window);
    const labels = new Set(secrets.map(({ label }) => label).filter((label) => !this.#reported.has(label)));
    for (const label of labels) this.#reported.add(label);
    const findings = resultFindings(labels, injection);

    this.#withheld = injection !== undefined || (secrets.length > 0 && !this.#masks);
    if (this.#withheld) return { bytes: Buffer.alloc(0), findings, withhold: true };

    for (const { start, end } of secrets) bytes.fill("*", start, end);
    const shown = this.#shown + (secrets.length > 0 ? bytes.toString("latin1", from) : window.slice(from));
    if (secrets.length > 0) this.#listener.masked?.(starredPlaces(shown, secrets));
    // A credential that is only partly released stays whole in the window, so that its rest is masked too.
    const keep = secrets.reduce(
      (least, { start, end }) => (end > limit ? Math.min(least, start) : least),
      limit - LOOK_BACK,
    );
    const dropped = Math.max(0, keep, limit - MAX_CREDENTIAL);
    this.#window = window.slice(dropped);
    this.#shown = shown.slice(dropped, limit);
    return { bytes: bytes.subarray(from, limit), findings, withhold: false };
  }
}

/** Weighs the secrets and instructions of one result, and reports each kind of weak evidence once. */
class Weigher {
  readonly #proposal: Proposal;
  readonly #listener: ResultListener;
  readonly #noted = new Set<string>();

  constructor(proposal: Proposal, listener: ResultListener) {
    this.#proposal = proposal;
    this.#listener = listener;
  }

  certain(found: Secret[], text: string): Secret[] {
    if (found.length === 0) return found;
    const secrets = found.map((secret) => weighInResult(secret, text, this.#proposal));
    for (const detail of secrets.filter(({ confidence }) => confidence === "weak").map(describeSecret)) {
      this.#note(weakCredential, detail);
    }
    return secrets.filter(isCertain);
  }

  instructions(text: string, passed?: string): string | undefined {
    const [sign] = findInstructions(text);
    const certain = sign && instructionsIn(text, passed);
    if (sign && !certain) this.#note(weakInjection, "it speaks of dropping instructions");
    return certain;
  }

  #note(rule: BuiltInRule, detail: string): void {
    if (!this.#noted.has(detail)) this.#listener.noted?.(finding(rule, detail));
    this.#noted.add(detail);
  }
}

const masks = (proposal: Proposal, { maskResults }: ResultPolicy): boolean =>
  maskResults || isPackageMetadata(proposal);

const finding = ({ name, tier, reason }: BuiltInRule, detail: string): Finding => ({
  rule: name,
  tier,
  reason: `${reason} (${detail})`,
});

function sought(proposal: Proposal, { disabled }: ResultPolicy): { credentials: boolean; instructions: boolean } {
  return {
    credentials: !disabled.has(resultCredential.name) && !isTokenRequest(proposal),
    instructions: !disabled.has(resultInjection.name),
  };
}

function resultFindings(labels: Set<string>, injection: string | undefined): Finding[] {
  return [
    ...(injection ? [finding(resultInjection, injection)] : []),
    ...(labels.size > 0 ? [finding(resultCredential, [...labels].join(", "))] : []),
  ];
}
