/** So that a test meets the packs as they are now, with no build in between. */
export { compilePacks as default } from "../../scripts/compile-packs.ts";
