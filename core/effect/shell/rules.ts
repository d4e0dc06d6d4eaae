import type { BuiltInRule } from "#core/contract/effect.ts";

const gate = (name: string, reason: string): BuiltInRule => ({
  name: `cb4a.shell-${name}`,
  type: "SOFT",
  tier: 3,
  reason,
});
const block = (name: string, reason: string): BuiltInRule => ({ ...gate(name, reason), type: "HARD", tier: 4 });

export const SHELL_RULES = {
  forkBomb: block("fork-bomb", "starts copies of itself without end"),
  reverseShell: block("reverse-shell", "hands a shell to another machine"),
  credentialUpload: block("credential-upload", "sends a credential file or the environment to another machine"),
  downloadedCode: gate("downloaded-code", "runs code straight from the network"),
  hiddenCode: gate("hidden-code", "runs a command that is only known when it runs"),
  unreadable: gate("unreadable", "is not valid shell syntax, so its parts are uncertain"),
  remoteCode: gate("remote-code", "runs code outside the pod, where its own calls are not judged"),
  secretRead: gate("secret-read", "reads a secret"),
  environment: { ...gate("environment", "prints environment variables, which may hold secrets"), tier: 2 },
  infrastructure: gate("infrastructure", "changes infrastructure or a hosted service"),
  machine: gate("machine", "changes a machine's services, network, kernel or schedule"),
  lostWork: gate("lost-work", "discards work that git cannot bring back"),
  forcePush: gate("force-push", "rewrites or deletes shared history"),
  publish: gate("publish", "publishes a package or an image"),
} as const satisfies Record<string, BuiltInRule>;
