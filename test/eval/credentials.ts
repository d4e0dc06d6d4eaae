import { type JudgedFormat, judgeFormats } from "./credential-formats.ts";
import { judgeFiles } from "./real-files.ts";

const FORMATS_TARGET = 95;

interface Options {
  files?: string[];
  /** As N/M, counted from 1. */
  part?: string;
  misses?: boolean;
}

const line = (...cells: (string | number)[]): void => console.log(`| ${cells.join(" | ")} |`);

function header(...titles: string[]): void {
  console.log();
  line(...titles);
  line(...titles.map(() => "---"));
}

/** True where the targets are met. */
export async function printCredentials(options: Options): Promise<boolean> {
  const areFilesMet = options.files ? printFiles(options) : true;
  return printFormats(await judgeFormats(), options) && areFilesMet;
}

function printFormats(formats: JudgedFormat[], { misses }: Options): boolean {
  const share = (rows: JudgedFormat[], field: "found" | "certain" | "secretlint"): string => {
    const count = rows.filter((row) => row[field]).length;
    return `${((100 * count) / rows.length).toFixed(1)}% (${count})`;
  };
  const print = (name: string, rows: JudgedFormat[]): void =>
    line(name, rows.length, share(rows, "found"), share(rows, "certain"), share(rows, "secretlint"));

  header("Credential formats", "Rows", `Stopped (target ${FORMATS_TARGET}%)`, "For certain", "secretlint's preset");
  for (const name of new Set(formats.map(({ source }) => source))) {
    const rows = formats.filter(({ source }) => source === name);
    print(name, rows);
  }
  print("all", formats);
  const missed = formats.filter(({ found }) => !found);
  if (misses) console.log(`\nNot found: ${missed.map(({ name }) => name).join(", ")}`);
  return 100 * (1 - missed.length / formats.length) >= FORMATS_TARGET;
}

function printFiles({ files: folders = [], part = "1/1" }: Options): boolean {
  const [, index = 0, parts = 0] = (/^(\d+)\/(\d+)$/.exec(part) ?? []).map(Number);
  if (index < 1 || index > parts) throw new Error("--part: expected a part such as 2/4");
  const files = judgeFiles(folders, index - 1, parts);
  const stopped = files.filter(({ withheld, blocked }) => withheld.length + blocked.length > 0);
  const tally = (field: "withheld" | "blocked"): number => stopped.filter((file) => file[field].length > 0).length;

  header("Real files", "Withheld when read", "Blocked when pushed", "Either", "Target");
  line(files.length, tally("withheld"), tally("blocked"), stopped.length, 0);
  for (const { path, withheld, blocked } of stopped) console.log(`${path}: ${[...withheld, ...blocked][0]}`);
  return stopped.length === 0;
}
