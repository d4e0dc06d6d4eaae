import type { BuiltInRule, Effect } from "#core/contract/effect.ts";
import { type AwsLevel, type AwsLevels, levelByName } from "#core/knowledge/aws-level.ts";
import compiled from "#core/knowledge/built-in-aws.json" with { type: "json" };
import type { Match, Packs } from "#core/knowledge/packs.ts";
import { applyVerdict, changeCalled } from "./naming.ts";

type Judgement = Pick<Effect, "class" | "ruleMatches" | "decidedBy">;
/** Tools and shell commands have rules of their own for what the wire gates. */
type OwnRules = Record<"secretRead" | "infrastructure", BuiltInRule>;

const LEVELS = compiled as AwsLevels;

/** The services that a host, a signature or the `aws` command calls by another name than IAM does. */
const IAM_NAMES = new Map(
  Object.entries({
    accessanalyzer: "access-analyzer",
    configservice: "config",
    efs: "elasticfilesystem",
    elb: "elasticloadbalancing",
    elbv2: "elasticloadbalancing",
    emr: "elasticmapreduce",
    monitoring: "cloudwatch",
    s3api: "s3",
    s3control: "s3",
    sesv2: "ses",
    "sso-admin": "sso",
    stepfunctions: "states",
    tagging: "tag",
    "timestream-query": "timestream",
  }),
);

/** What an action does, spelled `PutObject` or `put-object`: as the packs say, and otherwise by AWS's access level. */
export function awsAction(givenService: string, givenAction: string, packs: Packs): Judgement {
  const service = IAM_NAMES.get(givenService) ?? givenService;
  const action = givenAction.replace(/(?:^|-)(\w)/g, (_, letter: string) => letter.toUpperCase());
  const level = listedLevel(service, action.toLowerCase()) ?? levelByName(action);
  const changed = level === "privilege" ? level : changeCalled(action).class;
  const matches = entries(service, action, packs);
  const judged = matches.map(({ verdict, source }) => ({ ...applyVerdict(verdict, changed), decidedBy: source }));
  const strictest = judged.toSorted((a, b) => gravity(b) - gravity(a))[0];
  const verdict = level === "write" ? "infrastructure" : level;
  return strictest ?? { ...applyVerdict(verdict, changed), decidedBy: `AWS's access level: ${level}` };
}

/** The same for a tool that is named after an action, as `s3:PutObject` is. Absent for any other name. */
export function awsTool(name: string, packs: Packs, rules: OwnRules): Judgement | undefined {
  const [, service = "", action = ""] = /^([a-z0-9-]+):([A-Z][A-Za-z0-9]+)$/.exec(name) ?? [];
  return Object.hasOwn(LEVELS, service) ? underRules(rules, awsAction(service, action, packs)) : undefined;
}

/** The same for the operands of `aws`. A single word may be a command of its own, as `s3 ls` and `ecs wait` are. */
export function awsCommand(
  [service = "", action = ""]: string[],
  packs: Packs,
  rules: OwnRules,
): Judgement | undefined {
  const judgement = awsAction(service, action, packs);
  const isAction = action.includes("-") || judgement.class === "read" || entries(service, action, packs).length > 0;
  return isAction ? underRules(rules, judgement) : undefined;
}

function underRules({ secretRead, infrastructure }: OwnRules, judgement: Judgement): Judgement {
  const rule = { read: secretRead, write: infrastructure }[judgement.class as string];
  return { ...judgement, ruleMatches: rule && judgement.ruleMatches.length > 0 ? [{ rule }] : [] };
}

const entries = (service: string, action: string, packs: Packs): Match[] =>
  packs.lookUp({ kind: "action", system: `${service}:${action}`, words: [], flags: [] });

function listedLevel(service: string, action: string): AwsLevel | undefined {
  const levels = Object.hasOwn(LEVELS, service) ? LEVELS[service] : undefined;
  return levels && Object.hasOwn(levels, action) ? levels[action] : undefined;
}

const gravity = ({ class: effectClass, ruleMatches }: Judgement): number =>
  3 * ruleMatches.length + Number(effectClass !== "read") + Number(effectClass === "unknown");
