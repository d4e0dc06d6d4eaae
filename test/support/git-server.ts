import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { serve } from "./servers.ts";

export const GIT_IDENTITY = {
  GIT_AUTHOR_NAME: "agent",
  GIT_AUTHOR_EMAIL: "agent@example.com",
  GIT_COMMITTER_NAME: "agent",
  GIT_COMMITTER_EMAIL: "agent@example.com",
};

/** The real `git http-backend`, serving one repository with one commit. With a `login`, it asks for that in Basic. */
export async function startGitServer(folder: string, tls = undefined, login = undefined, { gzip = false } = {}) {
  const repository = join(folder, "api.git");
  const git = (...args) =>
    execFileSync("git", ["-C", repository, ...args], {
      encoding: "utf8",
      input: "",
      env: { PATH: process.env.PATH, ...GIT_IDENTITY },
    }).trim();
  mkdirSync(repository, { recursive: true });
  git("init", "--bare", "--initial-branch=main");
  git("update-ref", "refs/heads/main", git("commit-tree", git("mktree"), "-m", "Begin"));

  const http = await serve(({ method, url, headers }, response, input) => {
    if (login && headers.authorization !== `Basic ${btoa(login)}`)
      return response.writeHead(401, { "www-authenticate": 'Basic realm="git"' }).end();
    const [path, query = ""] = url.split("?");
    const env = {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: folder,
      GIT_HTTP_EXPORT_ALL: "1",
      REMOTE_USER: "agent",
      REQUEST_METHOD: method,
      PATH_INFO: path,
      QUERY_STRING: query,
    };
    const described = {
      CONTENT_TYPE: headers["content-type"],
      HTTP_CONTENT_ENCODING: headers["content-encoding"],
      GIT_PROTOCOL: headers["git-protocol"],
    };
    const output = execFileSync("git", ["http-backend"], { input, env: { ...env, ...described } });
    const end = output.indexOf("\r\n\r\n");
    const fields = output
      .toString("latin1", 0, end)
      .split("\r\n")
      .map((line) => line.split(": "))
      .filter(([name]) => name !== "Content-Length");
    const body = gzip ? gzipSync(output.subarray(end + 4)) : output.subarray(end + 4);
    if (gzip) fields.push(["Content-Encoding", "gzip"]);
    response.writeHead(200, [...fields, ["Content-Length", String(body.length)]]).end(body);
  }, tls);
  return {
    url: `${http.url}/api.git`,
    git,
    pushes: () => http.requests.filter(({ url, body }) => url.endsWith("/git-receive-pack") && body.length > 4).length,
  };
}

/** What an injected pod's environment would give a program, and a home of its own. */
export const environmentBehind = ({ proxyUrl, caFile }, home: string) => ({
  ...GIT_IDENTITY,
  ...Object.fromEntries(["http_proxy", "https_proxy"].map((name) => [name, proxyUrl])),
  ...Object.fromEntries(["GIT_SSL_CAINFO", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"].map((name) => [name, caFile])),
  HOME: home,
});
