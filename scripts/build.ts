import { rm } from "node:fs/promises";
import { bundle } from "./bundle.ts";
import { compilePacks } from "./compile-packs.ts";

await compilePacks();
await rm("dist", { recursive: true, force: true });
await bundle("dist");
