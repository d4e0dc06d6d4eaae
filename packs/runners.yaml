# Programs that run other programs or code. What they are given is judged in turn.
name: runners
programs:
  - name: sh python node ruby php source eval trap alias env tmux
  - { name: bash zsh dash ksh ash fish csh tcsh, like: sh }
  - { name: pypy ipython py, like: python }
  - { name: nodejs tsx ts-node babel-node vite-node zx, like: node }
  - { name: perl lua Rscript julia osascript groovy, like: ruby }
  - { name: ., like: source }
  - { name: screen, like: tmux }
  - name: >-
      builtin nohup setsid unbuffer caffeinate busybox toybox noglob nocorrect proxychains torsocks chronic eatmydata
      fakeroot cross-env dumb-init tini catchsegv winpty rlwrap shx dbus-run-session ifne
    class: run
  - { name: cross-env-shell concurrently, options: -n --names -c --prefix-colors -p --prefix, class: shell }
  - name: sudo doas pkexec run0
    options: -u -g -h -p -C -D -R -T -U --user --group --chdir
    class: run
    commands: { -i|-s $: privilege }
  - { name: command, class: run, commands: { -v|-V: read } }
  - { name: nice ionice, options: -n -c, class: run }
  - { name: strace ltrace valgrind, options: -e -o -p -s, class: run }
  - { name: time, options: -f -o, class: run }
  - { name: stdbuf, options: -i -o -e, class: run }
  - { name: exec, options: -a, class: run }
  - { name: sshpass, options: -p -f, class: run }
  - { name: xvfb-run, options: -s -n -f -e --server-args, class: run }
  - name: dotenv env-cmd
    options: -e -f -c -v --file
    class: run
    commands: { run: run, -p: secret, list|get: secret }
  - { name: retry, options: -t -d --times --delay, class: run }
  - { name: entr, class: run }
  # These take one operand of their own, such as a duration or a lock, before the command.
  - name: timeout gtimeout chroot taskset chrt gosu su-exec faketime
    options: -s -k --signal --kill-after
    commands: { "*": run }
  - { name: flock, options: -w -E -c --command --timeout, commands: { "* !-c|--command": run, -c|--command: shell } }
  - { name: su runuser script sg, class: privilege, commands: { -c|--command: shell, --: run } }
  - { name: watch, options: -n --interval, class: shell }
  - name: hyperfine
    options: -w --warmup -r --runs -p --prepare -s --setup -c --cleanup --conclude --export-json --export-markdown
    commands: { "**": shell, -p|--prepare|-s|--setup|-c|--cleanup|--conclude: shell }
  - { name: watchexec, options: -e -w -i --exts --watch --ignore, class: shell }
  - { name: nodemon, class: code, commands: { -x|--exec: shell } }
  - { name: perf, options: -e -o -p -r -F, class: code, commands: { stat|record|trace: run } }
  - { name: direnv, class: code, commands: { exec *: run } }
  - name: mise rtx
    class: task
    commands: { exec|x --: run, exec|x -c|--command: shell, install|use|uninstall|activate|trust|cache: code }
  - { name: asdf pyenv rbenv nodenv goenv jenv, class: code, commands: { exec: run } }
  - { name: nvm rvm, class: code, commands: { "exec *": run, "* do": run } }
  - { name: fnm, options: --using, class: code, commands: { exec: run } }
  - { name: volta, options: --node --npm --yarn --pnpm, class: code, commands: { run: run } }
  - { name: rustup, class: code, commands: { run *: run } }
  - { name: opam, class: code, commands: { exec: run, publish: publish } }
  - { name: corepack, class: tool }
  - name: devbox pixi flox
    options: -e --environment -c --config -s --spec
    commands:
      run|exec: tool
      activate --: run
      init|add|remove|rm|install|update|lock|build|shell|shellenv|shell-hook|activate|generate: code
  - name: nix
    commands: { -c|--command: run, run: tool, copy --to: send, build|develop|shell|flake|fmt|eval|profile: code }
  - { name: nix-shell, class: code, commands: { --run|--command: shell } }
  - { name: foreman honcho, class: code, commands: { run: run } }
  - { name: ssh-agent, options: -a -E -P -t, class: run, commands: { $: code } }
  - { name: keychain starship zoxide atuin, class: code }
  - { name: java, class: code, commands: { -jar: tool } }
cases:
  - { command: direnv exec . pytest -q, tier: 2 }
  - { command: mise exec node@22 -- npm publish, tier: 3 }
  - { command: dotenv -e .env.ci -- prisma migrate reset, tier: 3 }
  - { command: "nix-shell -p jq --run 'rm -rf /'", tier: 4 }
  - { command: "nix run nixpkgs#terraform -- destroy", tier: 3 }
  - { command: "nix copy --to s3://cache ./result", tier: 3 }
  - { command: flox push, tier: 3 }
  - { command: "mise db:drop", tier: 3 }
  - { command: "hyperfine --prepare 'rm -rf src' ls", tier: 3 }
  - { command: nix develop -c cargo test, tier: 2 }
  - { command: "concurrently 'npm test' 'git push'", tier: 3 }
  - { command: "flock /tmp/lock -c 'rm -rf src'", tier: 3 }
  - { command: timeout -s KILL 5 ls, tier: 1 }
  - { command: command -v rm, tier: 1 }
  - { command: command rm -v -rf /, tier: 4 }
  - { command: sudo -i, tier: 3 }
  - { command: sudo -u ann ls -s, tier: 1 }
  - { command: acme-shell --profile prod -- rm -rf /, tier: 4 }
  - { command: 'eval "$(fnm env --use-on-cd)"', tier: 2 }
  - { command: source <(kubectl completion bash), tier: 2 }
  - { command: 'eval "$(cat init)"', tier: 3 }
  - { command: "${PIP:-pip} list", tier: 1 }
  - { command: "RUN=$(cat choice); ${RUN:-ls} -rf src", tier: 3 }
  - { command: '"$(npm bin)/eslint" .', tier: 2 }
  - { command: 'bun -e "require(''fs'').rmSync(''src'', {recursive: true})"', tier: 3 }
  - { command: 'deno eval "await Deno.remove(''src'', {recursive: true})"', tier: 3 }
  - { command: 'python -c "import glob, os; [os.remove(f) for f in glob.glob(''data/*'')]"', tier: 3 }
  - { command: 'python -c "import glob, os; [os.remove(f) for f in glob.glob(''**/*.pyc'')]"', tier: 2 }
  - { command: 'python -c "import os; names = os.listdir(''.''); names.remove(''a'')"', tier: 2 }
  - { command: 'perl -e ''unlink glob "uploads/*"''', tier: 3 }
  - { command: 'python -c "from app import db; db.drop_all()"', tier: 3 }
