/** How kubectl lists a resource. */
export interface Listing {
  shortNames: string[];
  columns: Column[];
  /** JSON paths that `--field-selector` accepts: at most eight, scalar, and outside any list. */
  selectableFields?: string[];
}

interface Column {
  name: string;
  type: "string" | "integer" | "boolean" | "date";
  jsonPath: string;
  description?: string;
  /** Above 0, the column shows only with `-o wide`. */
  priority?: number;
}

export const AGE: Column = { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" };
