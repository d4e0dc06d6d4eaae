import { Document, visit } from "yaml";
import { visible } from "#core/contract/text.ts";
import { escapeControls } from "./json.ts";

export function yamlText(value: unknown): string {
  // Kubernetes reads YAML 1.1, in which a bare Off is a boolean.
  const document = new Document(JSON.parse(JSON.stringify(value)), { version: "1.1" });
  visit(document, {
    Scalar(_key, node) {
      if (visible(String(node.value)) !== String(node.value)) node.type = "QUOTE_DOUBLE";
    },
  });
  return escapeControls(document.toString({ lineWidth: 0, directives: false })).trimEnd();
}
