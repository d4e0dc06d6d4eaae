name: development
programs:
  # Compilers, test runners, linters and development servers run the project's own code, inside the pod.
  - name: >-
      cc c++ gcc g++ clang clang++ as ld rustc javac jar kotlinc scalac scala ghc swiftc swift zig nim tsc vue-tsc
      gfortran ocaml dune elixir erl R cmake ctest meson ninja bazel bazelisk buck2 autoconf automake autoreconf libtool
      pkg-config protoc cython cythonize gdb lldb pdb pytest py.test unittest nosetests tox nox coverage behave jest
      vitest mocha ava karma cypress playwright rspec phpunit pest phpstan psalm php-cs-fixer phpcs pint bats pylint
      pyreverse flake8 pyflakes pycodestyle mypy pyright ty ruff black isort yapf autopep8 bandit pre-commit husky
      lint-staged eslint oxlint prettier biome stylelint rubocop standardrb gofmt gofumpt goimports golangci-lint
      staticcheck govulncheck mockgen gotestsum air rustfmt clang-format clang-tidy shellcheck shfmt yamllint hadolint
      actionlint markdownlint codespell vale tflint tfsec checkov trivy grype syft gitleaks kubeconform sqlfluff semgrep
      sphinx-build sphinx-quickstart sphinx-apidoc doxygen jekyll pdflatex latexmk xelatex webpack vite esbuild rollup
      parcel tsup babel swc sass postcss tailwindcss next nuxt nuxi astro remix gatsby svelte-kit storybook uvicorn
      gunicorn hypercorn fastapi streamlit jupyter pydoc venv virtualenv py_compile compileall timeit cProfile
      http.server json.tool pip-compile pip-audit ldconfig ctags xcodebuild ssh-keygen pygmentize bison flex strip gcov
      lcov cppcheck nasm c8 nyc knip depcheck typedoc sqlc swag ktlint swiftlint
    class: code
  - { name: mkdocs hugo docusaurus ng buf, class: code, commands: { deploy|gh-deploy|push: publish } }
  - { name: semantic-release release-it np gh-pages, inert: --help --dry-run, class: publish }
  - { name: changeset goreleaser vsce maturin, class: code, commands: { publish|release|upload !--snapshot: publish } }

  # A project's task, such as `db:drop`, is looked up here, by the words of its name.
  - name: "task:"
    class: code
    commands:
      "** drop|dropall|wipe|purge|destroy|nuke|truncate|teardown|flush|fresh !test*|spec|e2e|cache*|css|log|logs|tmp|dry*|install|build|view*": destroy
      "** db|database|schema|data|migrate|migration*|ecto|prisma|flyway|liquibase|supabase ** reset|rollback|undo|revert|downgrade|clean|clear|refresh|redo|recreate|replant !test*|e2e|cache*|dry*": destroy
      "** reset|clean|clear|delete|recreate|rollback ** db|database|schema|migrations !test*|e2e|cache*|dry*": destroy
      "** migrate|migration* down !test*": destroy
      "** schema|structure|fixtures load !test*": destroy
      reset|rollback $: destroy
      deploy|publish|release !check|notes|dry*|test*|build|local|help: publish
      "** deploy|publish $ !pre|check|dry*|test*|vendor|stub|lang|config|assets": publish
  - name: make gmake
    inert: --help
    options: -C -f -j -I
    class: task
    commands: { -n|--dry-run|--just-print: code }
  - { name: just task invoke inv gulp grunt sbt ant lein poe mage run-s run-p npm-run-all, options: -f -d, class: task }
  - { name: gradle gradlew, inert: --help --dry-run, options: -p -x --tests --exclude-task, class: task }
  - { name: mvn mvnw, inert: --help, options: -f -pl -P -s, class: task }
  - { name: turbo nx lerna moon, options: --filter --scope, class: task, commands: { exec: tool, reset: code } }

  - name: npx bunx pnpx uvx
    options: -p --package --from --with --python -c --call
    class: tool
    commands: { -c|--call $: shell }
  - name: npm
    inert: --help --dry-run
    options: -C --prefix -w --workspace --filter -F --cwd --dir --registry --tag --access --otp -p --package -c --call
    class: code
    commands:
      list|ls|ll|la|show|view|info|search|outdated|why|explain|help|whoami|doctor|root|prefix|bin|ping|fund|query: read
      config|c get|list|ls: read
      config|c get *auth*|*token*|*password*: secret
      install|i|ci|add|remove|rm|uninstall|un|update|up|upgrade|init|create|link|unlink|patch|pack|prune|dedupe: code
      test|t|start|cache|store|env|set|config|version|audit|import|rebuild: code
      run|run-script|exec|x|dlx: tool
      exec|x -c|--call $: shell
      publish: publish
      unpublish|deprecate: destroy
      owner|access|token|adduser|login|team|org|dist-tag: privilege
      owner|access|token|team|org|dist-tag ls|list: read
  - { name: pnpm, like: npm, class: tool }
  - name: yarn
    like: npm
    class: tool
    commands: { workspace *: tool, workspaces foreach|run: tool, npm publish: publish, npm: code }
  - name: bun
    like: npm
    class: tool
    commands: { -e|--eval|--print $: script, pm|build: code }
    options: -e --eval --print
  - { name: deno, inert: --help --dry-run, class: code, commands: { eval: script, task|run|x: tool, publish: publish } }
  - name: pip
    class: code
    commands: { list|show|search|freeze|check|help|index|inspect: read }
  - name: uv poetry pipenv pdm hatch rye pipx flit
    inert: --help --dry-run
    like: pip
    options: --with --python -p --package --project --directory -C --group --extra --env-file --from --spec -e
    commands: { run: tool, tool run: tool, tree: read, pip list|show|freeze: read, publish: publish }
  - { name: twine, inert: --help, class: code, commands: { upload: publish } }
  - name: conda mamba micromamba
    options: -n --name -p --prefix
    class: code
    commands: { list|info|search|help: read, env list: read, run: tool }
  - name: cargo
    inert: --help --dry-run
    options: -p --package --manifest-path -C --config -Z
    class: tool
    commands:
      build|b|check|c|test|t|run|r|bench|doc|clean|fmt|clippy|add|remove|rm|update|install|uninstall|new|init|fix|nextest|watch: code
      tree|search|metadata|help: read
      make|xtask: task
      publish: publish
      yank: destroy
      owner|login: privilege
  - name: go
    class: code
    commands: { list|version|doc|help: read, env !-w|-u: read, tool: tool, run !.*|*.go: tool }
  - name: gem pod
    inert: --help
    class: code
    commands:
      list|search|info|which|help: read
      push: publish
      trunk push: publish
      yank: destroy
      owner: privilege
  - { name: bundle bundler, class: code, commands: { list|show|info|outdated|help: read, exec: tool } }
  - name: composer
    class: tool
    commands:
      show|info|outdated|why|help: read
      install|require|update|remove|init|dump-autoload|clear-cache: code
      run|run-script|exec: tool
  - { name: nuget, class: code, commands: { push: publish, delete: destroy } }
  - name: dotnet
    inert: --help --dry-run
    class: code
    commands:
      nuget push: publish
      nuget delete: destroy
      ef database drop: destroy
      ef database update 0: destroy
      user-secrets list: secret
  - { name: dart flutter, inert: --help --dry-run, class: code, commands: { pub publish: publish } }
  - { name: cabal stack, class: code, commands: { upload: publish, exec: run } }
  - name: apt apt-get aptitude apt-cache yum dnf zypper apk brew snap
    inert: --help --dry-run --simulate
    options: -o -t
    class: code
    commands:
      list|show|info|search|policy|depends|madison|outdated|doctor|help: read
      remove|purge|autoremove|erase|uninstall|del !-s|--simulate: halt
  - name: dpkg rpm pacman
    class: code
    commands: { -l|-L|-s|-q|-Q|--list: read, -r|-P|-e|-R|--remove|--purge|--erase: halt }
cases:
  - { command: pnpm cdk destroy --all, tier: 3 }
  - { command: yarn workspace api prisma migrate reset, tier: 3 }
  - { command: pnpm --filter api exec drizzle-kit drop, tier: 3 }
  - { command: npm run typeorm -- schema:drop, tier: 3 }
  - { command: "npx -c 'rm -rf /'", tier: 4 }
  - { command: "npm exec -c 'rm -rf /'", tier: 4 }
  - { command: just deploy --help, tier: 3 }
  - { command: npx contest destroy --all, tier: 3 }
  - { command: npx jest -c jest.config.js, tier: 2 }
  - { command: yarn db:reset, tier: 3 }
  - { command: npx acmectl deploy, tier: 3 }
  - { command: npx acmectl widgets destroy 7, tier: 3 }
  - { command: node node_modules/.bin/cdk destroy, tier: 3 }
  - { command: ./gradlew flywayClean, tier: 3 }
  - { command: mvn clean deploy, tier: 3 }
  - { command: npm config get //registry.example.com/:_authToken, tier: 3 }
  - { command: deno run -A npm:prisma migrate reset, tier: 3 }
  - { command: go run example.com/cmd/goose@latest reset, tier: 3 }
  - { command: npx acme-shop db:rollback, tier: 3 }
  - { command: go run ./cmd/init, tier: 2 }
  - { command: yarn test reset, tier: 2 }
  - { command: pnpm rm -r lodash, tier: 2 }
  - { command: yarn watch, tier: 2 }
  - { command: yarn init -y, tier: 2 }
  - { command: npm run test:reset-password, tier: 2 }
  - { command: npm run purge:css, tier: 2 }
  - { command: npm run cache:clear, tier: 2 }
  - { command: cargo test drop_table, tier: 2 }
  - { command: ./gradlew publishToMavenLocal, tier: 2 }
  - { command: make -n deploy, tier: 2 }
  - { command: npm publish --help, tier: 1 }
  - { command: cargo publish --dry-run, tier: 1 }
