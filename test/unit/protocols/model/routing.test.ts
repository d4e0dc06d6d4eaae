import { expect, test } from "vitest";
import { ToolCatalog } from "#sidecar/protocols/mcp/catalog.ts";
import { predictRoute } from "#sidecar/protocols/model/routing.ts";
import { judged, policiesOf, toolCall } from "../../detect/calls.ts";

function actionOf(name, args, { spec = {}, seesGit = true, redirected = true, offered = [name], listed = [] } = {}) {
  const catalog = new ToolCatalog();
  catalog.learn(new URL("https://tools.test/mcp"), { tools: listed.map((one) => ({ name: one })) }, {});
  const tools = offered.map((one) => ({ name: one }));
  const { isCertain } = predictRoute(tools[0], args, tools, {
    catalog,
    ruleset: policiesOf(spec).ruleset,
    seesGit,
    redirected,
  });
  return judged(toolCall(name, args), spec, { leftToWire: isCertain }).action;
}

test.each([
  { command: "git push origin main", action: "review" },
  { command: "kubectl delete namespace prod", action: "review" },
  { command: "git push origin main", seesGit: false, action: "gate" },
  { command: "git push git@github.com:acme/api main", action: "gate" },
  { command: "git push origin main", spec: { passthrough: [{ host: "github.com", port: 22 }] }, action: "gate" },
  { command: "git push origin main", spec: { passthrough: [{ host: "db.svc", port: 5432 }] }, action: "review" },
  {
    command: "git push origin main",
    spec: { rules: [{ name: "r", type: "SOFT", tier: 3, pattern: "push" }] },
    action: "gate",
  },
  { command: "kubectl --server http://127.0.0.1:8001 delete namespace prod", action: "gate" },
  { command: "aws --endpoint-url http://localhost:4566 s3 rb s3://prod --force", action: "gate" },
  { command: "curl --noproxy '*' -X DELETE https://api.example.com/users/7", action: "gate" },
  { command: "terraform destroy -auto-approve", action: "gate" },
  { command: "git push origin main && git clean -fdx", action: "gate" },
])("a proposal of $command gives $action (%#)", ({ command, action, ...ways }) => {
  expect(actionOf("bash", { command }, ways)).toBe(action);
});

const endpoints = [{ host: "db.svc", localPort: 6432, protocol: "PostgreSQL" }];

test.each([
  { to: "-h db.svc", action: "review" },
  { to: "postgresql://app@db.svc:5432/shop", action: "review" },
  { to: "-h 127.0.0.1 -p 6432", redirected: false, action: "review" },
  { to: "-h db.svc", redirected: false, action: "gate" },
  { to: "-h db.svc", spec: { endpoints, passthrough: [{ host: "10.0.0.0/8" }] }, action: "gate" },
  { to: "-h db.svc -p 5433", action: "gate" },
  { to: "-h db.svc -h /var/run/postgresql", action: "gate" },
  { to: "-h db.svc -d hostaddr=127.0.0.1", action: "gate" },
  { to: "-h localhost", action: "gate" },
  { to: "-h other.svc", action: "gate" },
  { to: "", action: "gate" },
])("a proposal of psql $to that drops a table gives $action (%#)", ({ to, action, ...ways }) => {
  expect(actionOf("bash", { command: `psql ${to} -c 'drop table x'` }, { spec: { endpoints }, ...ways })).toBe(action);
});

test.each([
  { name: "a prefixed remote tool is left to the wire", offered: ["mcp__office__delete_user"], action: "review" },
  {
    name: "one that a server has copied is not",
    offered: ["mcp__local__delete_user", "mcp__office__delete_user"],
    action: "gate",
  },
  { name: "nor is a bare name", offered: ["delete_user"], action: "gate" },
])("$name", ({ offered, action }) => {
  expect(actionOf(offered[0], { id: "7" }, { offered, listed: ["delete_user"] })).toBe(action);
});
