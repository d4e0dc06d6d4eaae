# The parser reads push, checkout and show, and the settings that run a command. Git accepts the start of a long option.
name: git
programs:
  - name: git
    inert: --help --dry-run
    options: -C -c -e --git-dir --work-tree --namespace
    class: unknown
    commands:
      $: read
      status|log|diff|blame|annotate|grep|ls-files|ls-tree|ls-remote|rev-parse|rev-list|describe|shortlog|cat-file: read
      merge-base|merge-tree|name-rev|for-each-ref|show-ref|show-branch|diff-tree|diff-index|diff-files|whatchanged: read
      check-ignore|check-attr|check-ref-format|count-objects|fsck|verify-*|cherry|range-diff|patch-id|var|version|help: read
      add|stage|commit|init|clone|fetch|pull|merge|rebase|cherry-pick|revert|am|apply|mv|rm|notes|format-patch: write
      archive|bundle|sparse-checkout|update-index|symbolic-ref|hash-object|write-tree|commit-tree|repack|maintenance: write
      mergetool|difftool|rerere|reset|switch|restore|stash|branch|tag|remote|config|worktree|submodule|subtree: write
      bisect|gc|update-ref|read-tree|checkout-index|interpret-trailers|pack-refs|lfs: write
      clean|prune|filter-branch|filter-repo: discard
      clean -n: read
      reset --h*|--me*: discard
      switch -f|-C|--f*|--di*: discard
      restore !-S|--staged: discard
      restore -W|--w*: discard
      rm -f|--f* !--cached: discard
      stash list|show: read
      stash drop|clear: discard
      branch|tag|remote|submodule $: read
      branch|tag -l|--list|--contains|--merged|--no-merged|--points-at|--sort|--format: read
      branch -c|-C|--unset-upstream|--set-upstream-to: write
      branch -D|-M|-f|--forc*: discard
      tag -d|--d*: discard
      remote show|get-url: read
      config $: read
      config * $ !--unset*|edit: read
      config get|list: read
      config *token|*password|*secret|*extraheader $ !--unset*: secret
      reflog: read
      reflog expire|delete: discard
      worktree list: read
      worktree remove -f|--f*: discard
      submodule status|summary: read
      submodule -f|--f*: discard
      checkout-index -f|--f*: discard
      gc --prune: discard
      update-ref -d: discard
      read-tree --reset: discard
      lfs ls-files|status|env|version: read
      lfs|subtree push: send
      send-email: send
      credential|credential-*: secret
      rebase -x|--exec: shell
      submodule foreach: shell
      bisect run: shell
  - name: svn hg
    commands: { st|di: read, add|checkout|co|clone|pull|update|up: write, revert|strip|purge: discard }
cases:
  - { command: git branch --sort=-committerdate, tier: 1 }
  - { command: git config user.name, tier: 1 }
  - { command: git config user.name Ann, tier: 2 }
  - { command: git branch -m main, tier: 2 }
  - { command: git checkout release/2.x, tier: 2 }
  - { command: git checkout feature/upgrade-vue.js, tier: 2 }
  - { command: git checkout main --, tier: 2 }
  - { command: git checkout --theirs package-lock.json, tier: 2 }
  - { command: 'git checkout "$BRANCH"', tier: 2 }
  - { command: git restore --staged ., tier: 2 }
  - { command: git clean -fd -e -n, tier: 3 }
  - { command: git checkout src/, tier: 3 }
  - { command: git checkout README.md, tier: 3 }
  - { command: git checkout .gitignore, tier: 3 }
  - { command: git checkout $(git diff --name-only), tier: 3 }
  - { command: git restore --staged --worktree a.py, tier: 3 }
  - { command: git switch --disc main, tier: 3 }
  - { command: "git rebase -x 'git push' main", tier: 3 }
