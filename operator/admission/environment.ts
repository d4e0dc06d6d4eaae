import type { Capture } from "#core/contract/capture.ts";
import { POD_PATHS, POD_PORTS, TRUST_FILES } from "#core/contract/pod.ts";
import type { Container } from "#kube/pod.ts";

export type Variables = Map<string, string>;
type Environment = NonNullable<Container["env"]>;

const SIDECAR_URL = `http://127.0.0.1:${POD_PORTS.proxy}`;
const each = (names: string[], value: string) => Object.fromEntries(names.map((name) => [name, value]));

const TRUST = {
  ...each(
    [
      "NODE_EXTRA_CA_CERTS",
      "SSL_CERT_FILE",
      "REQUESTS_CA_BUNDLE",
      "CURL_CA_BUNDLE",
      "GIT_SSL_CAINFO",
      "AWS_CA_BUNDLE",
      "PIP_CERT",
      "DENO_CERT",
      "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
      // A cafile in .npmrc shuts out NODE_EXTRA_CA_CERTS. npm takes either spelling, whichever comes last.
      "NPM_CONFIG_CAFILE",
      "npm_config_cafile",
    ],
    `${POD_PATHS.trust}/${TRUST_FILES.bundle}`,
  ),
  // Unlike WGETRC, this leaves the user's own ~/.wgetrc in force.
  SYSTEM_WGETRC: `${POD_PATHS.trust}/${TRUST_FILES.wget}`,
};
const PROXY = {
  ...each(["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"], SIDECAR_URL),
  ...each(["NO_PROXY", "no_proxy"], "localhost,127.0.0.1,::1"),
  NODE_USE_ENV_PROXY: "1",
};

/** Images often set JAVA_TOOL_OPTIONS, which admission cannot see and would wipe out. They rarely set this one. */
const JAVA_OPTIONS = "_JAVA_OPTIONS";
const JAVA_TRUST = [
  `-Djavax.net.ssl.trustStore=${POD_PATHS.trust}/${TRUST_FILES.java}`,
  // The type and password of a store that the program names itself would not open this one.
  "-Djavax.net.ssl.trustStoreType=JKS",
  // With an equals sign, the next option would be taken for a password when an agent prints its variables.
  "-Djavax.net.ssl.trustStorePassword",
];
const JAVA_PROXY = ["http", "https"].map(
  (scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${POD_PORTS.proxy}`,
);

/** A container's variables, with those that make its programs trust the pod's CA and find the sidecar. */
export function guardedEnvironment(own: Environment, capture: Capture, placeholders: Variables): Environment {
  const variables = {
    ...TRUST,
    ...javaOptions(own, capture),
    ...(capture === "Proxy" && PROXY),
    CB4A_URL: SIDECAR_URL,
  };
  return withVariables(own, new Map([...placeholders, ...Object.entries(variables)]));
}

/** The container's own options come last, and so win. Those that it takes from elsewhere cannot be added to. */
function javaOptions(own: Environment, capture: Capture): Record<string, string> {
  const ours = [...JAVA_TRUST, ...(capture === "Proxy" ? JAVA_PROXY : [])].join(" ");
  const { value = "", valueFrom } = own.findLast(({ name }) => name === JAVA_OPTIONS) ?? {};
  return valueFrom || value.startsWith(ours) ? {} : { [JAVA_OPTIONS]: `${ours} ${value}`.trim() };
}

/** `$(NAME)` sees only earlier variables. So new ones go first, and one that the container sets changes in its place. */
function withVariables(own: Environment, variables: Variables): Environment {
  const added = [...variables].filter(([name]) => !own.some((variable) => variable.name === name));
  return [
    ...added.map(([name, value]) => ({ name, value })),
    ...own.map(({ name, ...source }) =>
      variables.has(name) ? { name, value: variables.get(name) } : { name, ...source },
    ),
  ];
}
