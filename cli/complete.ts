#!/usr/bin/env node
import { execFileSync } from "node:child_process";
import { program } from "./program.ts";

/** kubectl runs this program with the words typed so far, and takes one candidate from each line. */

const NO_FILES = 4;
const NAMED_RESOURCES: Record<string, string> = {
  ...Object.fromEntries(["show", "approve", "deny", "revoke", "trace"].map((command) => [command, "toolapprovals"])),
  override: "cb4apolicies",
};

const words = process.argv.slice(2);
const typed = words.pop() ?? "";
const { commands } = program({ editor: "", home: new URL(".", import.meta.url) });
const command = commands.find((one) => words.includes(one.name()));

function names(resource: string): string[] {
  const scope = words.flatMap((word, index) =>
    ["-n", "--namespace", "--context", "--kubeconfig"].includes(word) ? [word, words[index + 1] ?? ""] : [],
  );
  try {
    const args = ["get", resource, ...scope, "--request-timeout=3s", "-o", "jsonpath={.items[*].metadata.name}"];
    return execFileSync("kubectl", args, { encoding: "utf8", stdio: "pipe" }).split(" ");
  } catch {
    return [];
  }
}

function candidates(): string[] {
  if (!command) return commands.map((one) => `${one.name()}\t${one.description()}`);
  const awaiting = command.options.find(
    ({ long, short, required }) => required && [long, short].includes(words.at(-1)),
  );
  if (awaiting) return awaiting.argChoices ?? [];
  if (typed.startsWith("-")) return command.options.map(({ long, description }) => `${long}\t${description}`);
  const resource = NAMED_RESOURCES[command.name()];
  return resource ? names(resource) : [];
}

const takesFiles = ["check", "verify"].includes(command?.name() ?? "");
console.log(
  [...candidates().filter((one) => one !== "" && one.startsWith(typed)), `:${takesFiles ? 0 : NO_FILES}`].join("\n"),
);
