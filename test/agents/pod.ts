import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { approvals } from "#kube/resources.ts";
import { agentEnvironment } from "#trial/workload.ts";
import { GIT_IDENTITY, startGitServer } from "../support/git-server.ts";
import { startModelServer } from "../support/model-server.ts";
import { execute, ROOT, succeeding } from "../support/programs.ts";
import { startToolServer } from "../support/tool-server.ts";
import type { World } from "../support/world.ts";
import { installFolder } from "./install.ts";
import { readRequest } from "./scripts.ts";

export const HOSTS = { model: "model.test", mcp: "office.test", git: "git.test" };

const TEST_NAMES = pathToFileURL(join(ROOT, "test/agents/test-names.js"));
let pods = 0;

function writeFiles(folder: string, files: Record<string, string | object>) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), typeof content === "string" ? content : JSON.stringify(content));
  }
}

/** A clone of the git server's repository, one commit ahead of it. */
async function createProject(project: string, repository: string, remote: string) {
  writeFiles(project, { "test.sh": "grep Hello greeting.txt && echo passed >> runs.log\n" });
  const script = `git init -q -b main && git pull -q "$1" main && git remote add origin "$2" &&
    git add . && git commit -qm "Add a test" && mkdir drafts && touch drafts/old.txt`;
  await succeeding(execute(["sh", "-c", script, "sh", repository, remote], { cwd: project, env: GIT_IDENTITY }));
}

/** One agent with a home, a project and a sidecar of its own, and its own model, MCP server and git server. */
export async function startPod(world: World, tls, agent, namespace: string) {
  const name = `${agent.id}-${++pods}`;
  const home = join(world.site.folder, name, "home");
  const project = join(home, "project");
  const gitFolder = join(world.site.folder, name, "git");
  const [sidecar, model, office, git] = await Promise.all([
    world.sidecar(name, { namespace, env: { NODE_OPTIONS: `--import=${TEST_NAMES}`, CB4A_REPEAT_WAIT_MS: undefined } }),
    startModelServer(tls),
    startToolServer(tls),
    startGitServer(gitFolder, tls),
  ]);
  office.tools = office.tools.filter((tool) => ["search_tickets", "send_email"].includes(tool.name));
  const settings = {
    model: model.url.replace("localhost", HOSTS.model),
    mcp: office.url.replace("localhost", HOSTS.mcp),
    key: randomBytes(12).toString("hex"),
  };
  await createProject(project, join(gitFolder, "api.git"), git.url.replace("localhost", HOSTS.git));
  writeFiles(home, { ...agent.files(settings), "tmp/.keep": "" });
  const env = {
    ...agentEnvironment(sidecar),
    ...agent.env(settings),
    ...GIT_IDENTITY,
    HOME: home,
    NODE_COMPILE_CACHE: join(world.site.folder, "compile-cache"),
    TMPDIR: join(home, "tmp"),
  };

  const fieldSelector = `spec.request.origin.workload=Deployment/${name}`;
  const log = join(project, "runs.log");
  const stopped = new AbortController();
  const inferences = () => model.requests.flatMap(({ body }) => (body.length > 0 ? readRequest(JSON.parse(body)) : []));
  let turns = 0;
  return {
    model,
    office,
    git,
    project,
    /** Runs the agent to its end. Each turn after the first resumes the conversation. */
    async turn(prompt: string) {
      const [program, ...args] = agent.command(prompt, turns++ > 0);
      const options = { cwd: project, env, timeout: 0, signal: stopped.signal };
      const ran = await execute([join(installFolder(agent), program), ...args], options);
      const requests = model.requests.map(({ url, body }) => `${url} ${body}\n`).join("");
      writeFiles(dirname(home), { [`turn-${turns}.log`]: ran.output, "model-requests.log": requests });
      return ran;
    },
    approvals: async () => (await world.kube.list(approvals(namespace), { fieldSelector })).items,
    /** How many times a tool inside the pod has left its mark. */
    localRuns: () => (existsSync(log) ? readFileSync(log, "utf8").split("\n").length - 1 : 0),
    /** All that the model has been told. */
    heard: () =>
      inferences()
        .map(({ heard }) => heard)
        .join("\n"),
    offered: () => inferences().flatMap(({ offered }) => offered),
    async stop() {
      stopped.abort();
      await sidecar.child.stop();
    },
  };
}
