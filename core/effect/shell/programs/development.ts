import { wordSet } from "../../tool/verbs.ts";
import { each, type Program } from "../command.ts";
import { SHELL_RULES } from "../rules.ts";
import { packagedTool, taskEffects } from "./interpreters.ts";

/** Compilers, test runners, linters and development servers. They run the project's own code, inside the pod. */
const TOOLCHAIN = `cc c++ gcc g++ clang clang++ as ld rustc javac jar kotlinc scalac scala ghc swiftc swift zig nim tsc
  gfortran ocaml elixir erl dart R deno cmake ctest meson ninja bazel autoconf automake autoreconf libtool pkg-config
  protoc cython cythonize gdb lldb pdb pytest unittest nosetests tox nox coverage behave jest vitest mocha ava karma
  cypress playwright rspec phpunit bats pylint pyreverse flake8 pyflakes pycodestyle mypy pyright ruff black isort yapf
  autopep8 bandit pre-commit eslint prettier biome stylelint rubocop gofmt goimports golangci-lint staticcheck rustfmt
  clang-format clang-tidy shellcheck shfmt yamllint hadolint markdownlint tflint sqlfluff semgrep sphinx-build
  sphinx-quickstart sphinx-apidoc mkdocs doxygen hugo jekyll pdflatex latexmk xelatex webpack vite esbuild rollup babel
  next nuxt ng nx turbo nodemon uvicorn gunicorn streamlit jupyter pydoc venv virtualenv py_compile compileall
  http.server json.tool pip-compile nvm pyenv rbenv rustup corepack ldconfig ctags xcodebuild ssh-keygen pygmentize bison flex strip gcov lcov perf hyperfine cppcheck nasm`;
const TASK_RUNNERS = `make gmake just task rake rails gradle gradlew mvn mvnw sbt ant mix lein invoke gulp grunt
  django django-admin flask artisan`;
const PACKAGE_MANAGERS = `npm pnpm yarn bun pip pipx pipenv poetry uv pdm hatch flit twine conda mamba micromamba cargo go
  gem bundle bundler composer dotnet nuget flutter cabal stack pod`;
const SYSTEM_PACKAGES = "apt apt-get aptitude apt-cache dpkg yum dnf rpm zypper apk pacman brew snap";

const LOOKS = wordSet(`list ls ll show view info search outdated freeze why explain tree help version whoami doctor root
  prefix policy depends madison doc check`);
const PUBLISHES = wordSet("publish upload push deploy");
const RETRACTS = wordSet("unpublish yank deprecate");
const AUTHORITY = wordSet("owner access token adduser login team org dist-tag");

const packageManager: Program = (command) => {
  const [verb = "", ...args] = command.rest("-C --prefix -w --workspace --filter --cwd --directory --registry");
  const [second = ""] = command.withArgs(args).operands();
  const action = verb === "nuget" || verb === "npm" ? second : verb;
  if (LOOKS.has(action) && !/^(cargo|dotnet)$/.test(command.program)) return [command.asEffect("read")];
  if (PUBLISHES.has(action) && !command.has("--dry-run"))
    return [command.asEffect("send", { rule: SHELL_RULES.publish })];
  if (RETRACTS.has(action) || action === "delete") return [command.asEffect("destroy")];
  if (AUTHORITY.has(action)) return [command.asEffect(/^(ls|list)$/.test(second) ? "read" : "privilege")];
  // `dotnet ef` is a tool of its own, whose tasks reach a database.
  if (verb === "ef") return taskEffects(command, args);
  const isScript = /^(npm|pnpm|yarn|bun|composer)$/.test(command.program);
  if (/^(exec|dlx|x)$/.test(verb) || (verb === "run" && !isScript && !/^(go|cargo|dotnet)$/.test(command.program))) {
    return packagedTool(command, command.withArgs(args).rest("-n --name -p --with --python --package"));
  }
  return taskEffects(command, isScript ? [/^run(-script)?$/.test(verb) ? second : verb] : []);
};

const systemPackages: Program = (command) => {
  const [verb = ""] = command.operands("-o -t");
  const byOption = /^(dpkg|rpm|pacman)$/.test(command.program);
  const removes = byOption
    ? command.has("-r -P -e -R --remove --purge --erase")
    : /^(remove|purge|autoremove|erase|uninstall|del)$/.test(verb);
  const looks = byOption ? command.has("-l -L -s -q -Q --list") : LOOKS.has(verb);
  if (removes) return [command.asEffect("destroy", { rule: SHELL_RULES.machine })];
  return [looks ? command.asEffect("read") : command.runsCode()];
};

export const DEVELOPMENT_PROGRAMS: Record<string, Program> = {
  ...each(TOOLCHAIN, (command) => [command.runsCode()]),
  ...each(TASK_RUNNERS, (command) => taskEffects(command, command.operands("-C -f -j -pl"))),
  ...each(PACKAGE_MANAGERS, packageManager),
  ...each(SYSTEM_PACKAGES, systemPackages),
  ...each("npx bunx pnpx uvx", (command) => packagedTool(command, command.rest("-p --package --from --with"))),
};
