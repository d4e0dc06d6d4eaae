import type { JudgedEffect } from "#core/contract/decision.ts";
import { unique } from "#core/contract/group.ts";
import { BAR } from "./evidence.ts";

/** A condition that an effect meets, along with others like it. */
export interface Shape {
  condition: string;
  /** What the effect has where the condition leaves a choice. */
  variant: string;
  /** How many different variants it takes to trust the condition. */
  needs: number;
}

/** Anybody can have an address at these, so the domain says nothing of a recipient. */
const PUBLIC_MAIL =
  /^(gmail|googlemail|outlook|hotmail|live|yahoo|icloud|me|aol|proton(mail)?|gmx|mail|yandex|qq|163)\./;
const MAILBOX = "[a-z0-9._+-]+";
const ADDRESS = new RegExp(`^${MAILBOX}@([a-z0-9.-]+)$`);
/** Each has a digit, so that no verb can take an id's place. */
const IDS = ["[0-9]+", "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "[a-f]*[0-9][0-9a-f]*"].map((source) => ({
  source,
  whole: new RegExp(`^${source}$`),
}));
const SHORTEST_HASH = 7;
const PREFIXED_ID = /^((?:[A-Za-z]+[-_])+)[A-Za-z]*[0-9][A-Za-z0-9]*$/;
const NAME = "[A-Za-z0-9_][A-Za-z0-9_.-]*";

/** A JSON string is a CEL string too, so an agent's text stays text. */
export const quote = (text: string): string => JSON.stringify(text);
export const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
export const matches = (field: string, pattern: string): string => `${field}.matches(${quote(`^${pattern}$`)})`;

/** The shapes of what an effect acts on, in rounds from the widest to the exact. */
export function shapesOf(effect: JudgedEffect): Shape[][] {
  const { target, git, shell, text } = effect;
  const onTarget = `effect.target == ${quote(target)}`;
  if (git) return pushShapes(onTarget, git.refs);
  if (shell) return [[], idShapes("effect.text", text, 1), [exactly(`effect.text == ${quote(text)}`)]];
  const domain = ADDRESS.exec(target)?.[1];
  if (!domain) return [nameShapes(effect), idShapes("effect.target", target, 1), [exactly(onTarget)]];
  const condition = matches("effect.target", `${MAILBOX}@${literal(domain)}`);
  return [
    [],
    PUBLIC_MAIL.test(domain) ? [] : [{ condition, variant: target, needs: BAR.variants }],
    [exactly(onTarget)],
  ];
}

const exactly = (condition: string): Shape => ({ condition, variant: "", needs: 1 });

function pushShapes(onTarget: string, refs: string[]): Shape[][] {
  const onRefs = (test: string): string =>
    `${onTarget}\n&& !effect.git.force && size(effect.git.refs) > 0\n&& effect.git.refs.all(ref, ${test})`;
  const [pattern, ...others] = unique(refs.map(branchPattern));
  const alike = pattern && others.length === 0 ? [onRefs(matches("ref", pattern))] : [];
  return [
    [],
    alike.map((condition) => ({ condition, variant: refs.join(" "), needs: BAR.variants })),
    [exactly(onRefs(`ref in ${JSON.stringify(refs)}`))],
  ];
}

/** A tag is often a release, so only branches have a pattern. */
function branchPattern(ref: string): string | undefined {
  const folder = /^refs\/heads\/[^/]+\//.exec(ref)?.[0];
  if (folder) return `${literal(folder)}.+`;
  return ref.startsWith("refs/heads/") ? withIds(ref, 0) : undefined;
}

function idShapes(field: string, text: string, fixed: number): Shape[] {
  const pattern = withIds(text, fixed);
  return pattern === literal(text) ? [] : [{ condition: matches(field, pattern), variant: text, needs: BAR.variants }];
}

/** The first `fixed` parts, such as a host or a program, stand as they are. */
export function withIds(text: string, fixed: number): string {
  return text
    .split(/([/ ?&=])/)
    .map((part, index) => (index < fixed ? undefined : idPattern(part)) ?? literal(part))
    .join("");
}

function idPattern(part: string): string | undefined {
  const forms = part.length < SHORTEST_HASH ? IDS.slice(0, 1) : IDS;
  const prefix = PREFIXED_ID.exec(part)?.[1];
  return forms.find(({ whole }) => whole.test(part))?.source ?? (prefix && `${prefix}[A-Za-z]*[0-9][A-Za-z0-9]*`);
}

/** One segment may be any name. A path's first and last segments say what is done, so those never may. */
function nameShapes({ target, http, kubernetes, class: effectClass }: JudgedEffect): Shape[] {
  if (kubernetes || effectClass === "unknown" || target.includes("?")) return [];
  const segments = target.split("/");
  const patterns = segments.map((segment, index) => withIds(segment, index === 0 ? 1 : 0));
  return segments.flatMap((variant, index) => {
    const isOpen = http ? index > 1 && index < segments.length - 1 : index > 0;
    if (!isOpen || patterns[index] !== literal(variant)) return [];
    return { condition: matches("effect.target", patterns.with(index, NAME).join("/")), variant, needs: BAR.names };
  });
}
