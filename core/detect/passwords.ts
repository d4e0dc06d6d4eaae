import { isInternalHost } from "./destination.ts";
import { isPlaceholder, isStockPassword, looksGenerated } from "./placeholder.ts";
import { type Judgement, type Secret, weak } from "./secret.ts";
import { allMatches, groupSpan } from "./span.ts";

/** Each has a user, a password and a host: a URL, the DSN of Go's MySQL driver, and Oracle's. */
const LOGINS = [
  {
    label: "password in a URL",
    mark: "://",
    pattern: /:\/\/([^\s:/@"'<>]{0,128}):([^\s/@"'<>]{1,256})@(?=([\w[$-][\w.\]-]{0,255}))/dg,
  },
  {
    label: "connection string",
    mark: "@tcp(",
    pattern: /(?<![\w.-])([\w.-]{1,64}):([^\s@"'<>:]{1,128})@tcp\(([\w.-]{0,255})/dg,
  },
  {
    label: "connection string",
    mark: "jdbc:oracle:",
    pattern: /jdbc:oracle:\w{1,8}:(\w{1,64})\/([^\s@"'<>]{1,128})@\/{0,2}([\w.-]{0,255})/dg,
  },
];

const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[|\(local(?:db)?\)|host\.docker\.internal)$/i;
/** Names that only a manual or one machine has. */
const MADE_UP_HOST =
  /^(?:www\.|proxy\.)?(?:example|domain|host|server|proxy|foo|site|test)\.\w+$|\.(?:test|example|invalid|local)$|^(?:my|your|some)[\w-]*\./i;
const MADE_UP_USER = /your|example|^(?:my)?user(?:name)?$|^(?:foo|anonymous)$/i;

/** Passwords that are written beside their user and host. */
export function loginPasswords(text: string): Secret[] {
  if (!text.includes("@")) return [];
  return LOGINS.filter(({ mark }) => text.includes(mark)).flatMap(({ label, pattern }) =>
    allMatches(pattern, text).map((match) => {
      const [, user = "", password = "", host = ""] = match;
      return { ...groupSpan(match, 2), label, ...judgePassword(password, host, user) };
    }),
  );
}

/** One that a generator made is real wherever it leads. One that a person chose is as real as its host. */
export function judgePassword(password: string, host: string, user = ""): Judgement {
  if (isPlaceholder(password) || password === user || password.length < 5) return { confidence: "possible" };
  if (looksGenerated(password)) return { confidence: LOOPBACK.test(host) ? "likely" : "certain" };
  if (isStockPassword(password) || MADE_UP_USER.test(user) || /^pserver:/.test(password)) return weak("an example's");
  if (isDevelopmentHost(host)) return weak("for a development host");
  const isOneWord = /^[a-z_%-]+$/i.test(password);
  return { confidence: isOneWord ? "likely" : "certain", selfMade: true };
}

/** Compose names a service by one word. A cluster's full names and private addresses are as often production's. */
const isDevelopmentHost = (host: string): boolean =>
  LOOPBACK.test(host) || MADE_UP_HOST.test(host) || (isInternalHost(host) && !/^\d|\.svc|\.cluster/.test(host));
