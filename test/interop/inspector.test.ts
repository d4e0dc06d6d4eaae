import { join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Child } from "#trial/child.ts";
import { findProgram } from "#trial/tools.ts";
import { debianPackages } from "../support/installs.ts";
import { CLI } from "../support/programs.ts";
import { serve } from "../support/servers.ts";
import { eventually, World } from "../support/world.ts";

const QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"];

let world: World;
let agent;
let browser;
let page;
let link: string;
const [requested, faults] = [[], []];

beforeAll(async () => {
  debianPackages({ chromium: "chromium" });
  world = await World.start();
  agent = await world.agent("coder", { annotations: { "cb4a.io/goal": "Close support ticket 42" } });
  await world.policy("coders", { rules: [{ name: "prod-writes", type: "SOFT", tier: 3, pattern: "production" }] });
  const ui = new Child(join(world.site.folder, "ui.log"), [...CLI, "ui"], { KUBECONFIG: world.site.plane.kubeconfig });
  link = await eventually(() => /http:\S+/.exec(ui.log)?.[0]);
  browser = await chromium.launch({ executablePath: findProgram("chromium"), args: QUIET });
  page = await browser.newPage({ viewport: { width: 900, height: 640 } });
  page.on("request", (request) => requested.push(request.url())).on("pageerror", (error) => faults.push(error));
  await page.goto(link);
}, 600_000);
afterAll(async () => {
  await browser?.close();
  await world?.stop();
});

const cardOf = ({ approval }) => page.getByRole("article", { name: approval.name });
const press = (within, name) => within.getByRole("button", { name }).click();
const open = (view) => page.getByRole("navigation").getByText(view).click();

/** Each view must fit a phone. With SCREENSHOTS set to a folder, it is also pictured there. */
async function looksRight(name) {
  for (const width of [360, 900]) {
    await page.setViewportSize({ width, height: 640 });
    expect(await page.evaluate(() => document.documentElement.scrollWidth), name).toBeLessThanOrEqual(width);
    if (process.env.SCREENSHOTS)
      await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${width}.png`), fullPage: true });
  }
}

test("a new request appears by itself, and is approved from the keyboard", async () => {
  const pending = await agent.email("ann@example.com", "The export is fast again.");
  await cardOf(pending).waitFor();
  await looksRight("approvals");
  await cardOf(pending).getByRole("textbox").focus();
  for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
  expect((await world.reaches(pending, "Approved")).spec.decision).toMatchObject({
    decidedBy: "admin",
    via: "inspector",
  });
  expect((await agent.email("ann@example.com", "The export is fast again.")).status).toBe("ran");
});

test("a workload is frozen and unfrozen, and the reason stays text", async () => {
  const search = () => agent.call("search_tickets", { query: "printer" });
  await open("freezes");
  await page.getByLabel("In the namespace").fill("agents");
  await page.getByLabel("Kind and name").fill("deploy/coder");
  await page.getByLabel("Reason").fill("<i>odd</i>");
  page.once("dialog", (dialog) => dialog.accept());
  await press(page, "Freeze");
  await page.getByText("1 of 1 pod confirmed").waitFor();
  await page.getByText("<i>odd</i>").waitFor();
  await looksRight("freezes");
  expect((await search()).reason).toBe("frozen");
  await press(page, "Unfreeze");
  await eventually(async () => (await search()).status === "ran");
  await open("approvals");
});

test("an agent's text stays text, and a denial carries its reason", async () => {
  const pending = await agent.email("markup@example.com", `<i id="planted">x</i>\u202e${"long".repeat(100)}`);
  expect(await cardOf(pending).textContent()).toContain('<i id=\\"planted\\">x</i>\\u{202e}');
  expect(await page.locator("#planted").count()).toBe(0);
  await looksRight("markup");
  await cardOf(pending).getByRole("textbox").fill("no markup");
  await press(cardOf(pending), "Deny");
  expect((await world.reaches(pending, "Denied")).spec.decision.message).toBe("no markup");
});

test("an edit and a grant are shown before they are made, and a grant can be revoked", async () => {
  const [edited, granted] = [await agent.email("wrong@example.com"), await agent.email("team@example.com")];
  await press(cardOf(edited), "Edit");
  await cardOf(edited).getByLabel("New arguments").fill('{"to": "right@example.com"}');
  await cardOf(edited).getByText("The agent is not waiting.").waitFor();
  await cardOf(edited).getByRole("combobox").selectOption("8 hours");
  await press(cardOf(edited), "Preview");
  await cardOf(edited).getByText("send email to right@example.com").waitFor();
  await press(cardOf(edited), "Approve the edit");
  expect((await world.reaches(edited, "Approved")).spec.decision.validFor).toBe("8h");

  await press(cardOf(granted), "Grant");
  await cardOf(granted).getByLabel("At most").fill("3");
  await cardOf(granted).getByLabel("Only where").fill("size(args.body) < 80");
  await press(cardOf(granted), "Preview");
  await cardOf(granted).getByText("Covers up to 3 calls").waitFor();
  await looksRight("grant");
  await press(cardOf(granted), "Grant this");
  await open("grants");
  await cardOf(granted).getByText("size(args.body) < 80").waitFor();
  await press(cardOf(granted), "Revoke");
  await world.reaches(granted, "Revoked");
});

test("the review queue, a timeline, the policies and the figures", async () => {
  for (const path of ["notes/a.md", "notes/b.md"]) await agent.call("write_file", { path });
  await world.cb4a(["override", "coders", "--suspend-rule", "prod-writes", "--for", "30m", "--reason", "incident"]);
  await open("review");
  await page.getByText("write notes/b.md").waitFor();
  await looksRight("review");
  await press(page, "Accept 2 calls");
  await page.getByText("Nothing waits for review.").waitFor();

  await open("traces");
  await page.getByRole("link", { name: "send email to ann@example.com" }).first().waitFor();
  await looksRight("traces");
  await page.getByLabel("Show").selectOption("only T3");
  await expect
    .poll(async () => new Set(await page.locator(".lines .badge").allTextContents()))
    .toEqual(new Set(["T3"]));
  await page.getByRole("link", { name: "send email to ann@example.com" }).first().click();
  for (const [view, text] of [
    ["", "Approve by admin via inspector"],
    ["policies", "prod-writes suspended: incident"],
    ["figures", "2 approved, 1 edited, 1 denied"],
  ]) {
    if (view) await open(view);
    await page.getByText(text).first().waitFor();
    await looksRight(view || "timeline");
  }
});

test("where two must approve, it shows who has, and agrees with their edit", async () => {
  await world.policy("two", { approval: { require: [{ when: 'args.to.startsWith("ceo")', approvers: 2 }] } });
  await world.bind("bob", "cb4a-approver");
  const pending = await agent.email("ceo@example.com");
  await world.approveAs("bob", pending, { verdict: "Edit", arguments: '{"to": "ceo-office@example.com"}' });
  await open("approvals");
  await cardOf(pending).getByText("bob approved an edit via kubectl").waitFor();
  await cardOf(pending).getByText("send email to ceo-office@example.com").waitFor();
  await looksRight("two-people");
  await press(cardOf(pending), "Agree with this edit");
  expect((await world.reaches(pending, "Approved")).spec.decision).toMatchObject({ verdict: "Edit", via: "inspector" });
});

test("it loads nothing from outside, and another site in the same browser can neither read it, drive it nor frame it", async () => {
  const { origin } = new URL(link);
  expect(requested.filter((url) => !url.startsWith(origin))).toEqual([]);
  expect(faults).toEqual([]);

  const pending = await agent.email("target@example.com");
  const other = await page.context().browser().newPage();
  await other.goto(
    (
      await serve((_request, response) =>
        response.writeHead(200, { "content-type": "text/html" }).end(`<iframe src="${link}"></iframe>`),
      )
    ).url,
  );
  const body = JSON.stringify({ seen: await world.approval(pending), draft: { verdict: "Approve" }, dryRun: false });
  const attempts = [
    ["approvals", {}],
    ["decisions", { method: "POST", body, headers: { "content-type": "application/json" } }],
    ["decisions", { method: "POST", body, mode: "no-cors" }],
  ];
  for (const [path, init] of attempts)
    expect(
      await other.evaluate(
        ([url, options]) =>
          fetch(url, options).then(
            ({ ok }) => ok,
            () => false,
          ),
        [`${origin}/api/${path}`, init],
      ),
    ).toBe(false);
  expect(await other.frames()[1].content()).not.toContain("Inspector");
  expect((await fetch(`${origin}/api/approvals`)).status).toBe(401);
  expect((await world.approval(pending)).spec.decision).toBeUndefined();
});
