import * as z from "zod";
import { parseNoProxy, splitNoProxy } from "./no-proxy.ts";

/** It has no room for a user or password, since the URL is shown in outcomes and logs. */
export const PROXY_URL = /^https?:\/\/([\w.-]+|\[[0-9a-fA-F:.]+\])(:\d{1,5})?\/?$/;

export const ProxySettings = z.object({
  url: z
    .string()
    .regex(PROXY_URL, "expected http://HOST:PORT or https://HOST:PORT, with the user and password in a Secret")
    .refine((url) => URL.canParse(url), "expected a valid host and port"),
  /** A list, or one text as in `NO_PROXY`. */
  noProxy: z.union([z.string(), z.array(z.string())]).superRefine((list, context) => {
    for (const entry of splitNoProxy(list)) {
      if (!parseNoProxy(entry)) context.addIssue(`"${entry}" is not a name, suffix, address or range`);
    }
  }),
  /** As PEM. It vouches for the proxy, and for the servers that are reached through it. */
  ca: z.string().optional(),
});

/** All that it takes to use the upstream proxy. Sidecars get it over the link, so no pod's spec holds the password. */
export const ProxyAccess = ProxySettings.extend({
  login: z.object({ username: z.string(), password: z.string() }).optional(),
});
export type ProxyAccess = z.infer<typeof ProxyAccess>;
