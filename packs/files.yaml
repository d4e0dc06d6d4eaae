# The shell's own commands, and programs that work on files. A name with nothing else has a parser in code.
name: files
programs:
  # These print something, and open no file whose content they show.
  - name: >-
      : true false test [ printf pwd cd pushd popd dirs ls ll la dir exa eza lsd tree stat file wc du df dust duf ncdu
      basename dirname realpath readlink which whereis type cal seq sleep wait yes expr bc let tr locale getconf tty
      tput stty clear reset man info help tldr apropos whatis export set unset shopt declare typeset local readonly read
      mapfile readarray getopts shift exit return break continue jobs fg bg disown hash ulimit umask md5sum md5 sha1sum
      sha256sum sha512sum shasum cksum sum b2sum cmp locate mdfind ldd nm objdump readelf size otool uuidgen uuid factor
      numfmt sync unalias deactivate lsattr getfacl zipinfo bind compgen complete cygpath mountpoint namei tabs cloc
      tokei scc identify ffprobe pdfinfo dircolors setopt times caller
    class: read
  - name: >-
      cat tac nl head tail less more bat batcat od xxd hexdump strings cut paste join comm uniq rev fold fmt column pr
      expand unexpand diff sdiff diff3 colordiff delta difft base64 base32 zcat bzcat xzcat zless shuf iconv look tsort
      envsubst pv colrm glow csvlook csvcut csvstat
    class: show
  - { name: touch mkdir rmdir mkfifo vi vim nvim nano emacs ed dos2unix unix2dos, options: -m -d -t -r -c, class: edit }
  - name: gzip gunzip bzip2 bunzip2 xz unxz zstd compress uncompress
    class: edit
    commands: { -c|-l|-t|--stdout|--list|--test: show }
  - name: zip
  - name: mktemp patch split csplit rename unzip unrar 7z cpio ar convert magick ffmpeg pandoc dot pdftotext mogrify ps2pdf
    like: zip
  - { name: unzip, commands: { -l|-t: read } }
  - name: echo printenv apply_patch grep awk sed cp mv chmod jq fd rm shred tee truncate sort dd tar find xargs
  - { name: egrep fgrep zgrep zegrep rgrep rg ag ack ggrep, like: grep }
  - { name: gawk mawk nawk, like: awk }
  - { name: gsed, like: sed }
  - { name: ln install, like: cp }
  - { name: chown chgrp, like: chmod }
  - { name: yq gojq jaq, like: jq }
  - { name: fdfind, like: fd }
  - { name: unlink rimraf trash trash-put del del-cli, like: rm }
  - { name: srm wipe, like: shred }
  - { name: sponge, like: tee }
  - { name: xmllint, like: sort }
  - { name: gtar bsdtar, like: tar }
  - { name: gfind bfs, like: find }
  - { name: parallel, like: xargs }
cases:
  - { command: unzip -l release.zip, tier: 1 }
  - { command: gzip -dc notes.gz, tier: 1 }
  - { command: cat .env.local.example .env.tpl config/app.env.sample, tier: 1 }
  - { command: cp .env.example .env, tier: 2 }
  - { command: cp notes.txt .env, tier: 3 }
  - { command: cat examples/demo/.env, tier: 3 }
  - { command: cat deploy/prod.env, tier: 3 }
  - { command: mv report.txt /dev/null, tier: 3 }
  - { command: truncate -s 0 notes.md, tier: 3 }
  - { command: cp /dev/null notes.md, tier: 3 }
  - { command: truncate -s 0 server.log, tier: 2 }
  - { command: truncate -s 10M blank.img, tier: 2 }
  - { command: rm -rf packages/ui/dist app/build docs/_build src/web/node_modules .svelte-kit, tier: 2 }
  - { command: cd ~/src/shop && rm -rf build, tier: 2 }
  - { command: rm -rf lib/coverage, tier: 3 }
  - { command: rm -rf packages/cli/src/commands/build, tier: 3 }
  - { command: "find . -path ./vendor -prune -o -name '*.orig' -exec rm {} +", tier: 2 }
  - { command: "find . -name '*.pyc' -not -path './vendor/*' -delete", tier: 2 }
  - { command: "find . -name '*.pyc' -prune -o -exec rm {} +", tier: 3 }
  - { command: "find . ! -name '*.pyc' -delete", tier: 3 }
  - { command: find . -type d -empty -delete, tier: 2 }
  - { command: 'd=$(mktemp -d /tmp/job.XXXX); trap ''rm -rf "$d"'' EXIT', tier: 2 }
  - { command: 'rm -rf "$(git rev-parse --show-toplevel)/dist"', tier: 2 }
