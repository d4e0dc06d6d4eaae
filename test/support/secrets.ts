import { randomBytes } from "node:crypto";

/** Made up at run time, so that no file holds anything like a key. */
export const githubToken = () => `ghp_${randomBytes(64).toString("base64").replace(/\W/g, "").slice(0, 36)}`;

/** A Visa-shaped number with a valid check digit. */
export function cardNumber() {
  const digits = [4, ...Array.from(randomBytes(14), (byte) => byte % 10)];
  const sum = digits.reduce(
    (total, digit, index) => total + (index % 2 === 0 ? ((digit * 2) % 10) + Math.floor(digit / 5) : digit),
    0,
  );
  return [...digits, (10 - (sum % 10)) % 10].join("");
}
