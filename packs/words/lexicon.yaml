# The words by which a tool, a program or a route that no pack lists is judged. Spaces part the words of a list.
# The class `run` says that an argument, such as a command or a query, decides the effect.

# Words that are nearly always the verb of a name in which they stand.
clearVerbs:
  read:
    get list ls read describe show fetch retrieve find lookup inspect obtain browse explore enumerate calculate
    analyze analyse summarize summarise compare explain validate detect identify determine recommend suggest evaluate
    rank rerank predict recognize extract convert translate parse geocode think wait sleep whoami cat grep glob pwd cd
    du wc tail exists discover diagnose visualize simulate peek gather examine infer assess classify decode
  write:
    create add update edit modify write save put patch insert upsert append replace rename move copy duplicate set
    configure attach detach assign unassign mark unmark unresolve reopen unarchive unlink unpin unstar unwatch
    unfollow unsubscribe subscribe initialize init register mkdir touch cp mv reorder enable disable activate
    deactivate apply install upgrade restore recover rebase sync synchronize migrate provision submit adjust associate
    disassociate untag unlock unhide hide dismiss acknowledge complete finish organize persist memorize remember
    ingest reindex rollback revert restart reboot resume pause suspend cordon uncordon promote demote renew fill undo
    redo close click press hover scroll drag navigate select alter allocate resize rebuild regenerate redeploy
    undelete unset increment decrement enqueue enroll reassign reschedule prioritize mute unmute snooze logout
    interact
  send: send resend publish reply forward notify invite upload announce broadcast tweet retweet dispatch emit respond
  spend: pay buy purchase sell withdraw deposit donate bid fund rent lease reserve
  destroy:
    delete remove destroy drop purge erase wipe truncate terminate kill prune flush uninstall cancel abort discard
    clear reset expire evict drain deregister unregister unpublish deprovision decommission shutdown rm rmdir forget
    overwrite teardown obliterate shred del void nuke expunge undeploy
  privilege:
    grant revoke authorize deauthorize impersonate assume elevate rotate unprotect protect unban ban unblock approve
    unapprove reject deny chmod chown sudo authenticate login
  run: execute exec eval invoke

# Words that are as often nouns (merge_request, workflow_run). They count only where no clear verb does.
nounlikeVerbs:
  read:
    search query view check count diff status info stats statistics history log logs top preview print display
    download load scan scrape crawl lint estimate measure monitor help health ping version summary overview details
    detail metrics report blame tree head filter sort render screenshot snapshot trace audit usage locate plot quote
    forecast echo return provide compute output whois sample ask poll receive metadata reflect look investigate introspect
    troubleshoot research
  write:
    commit checkout stash stage store record import export generate make build tag label link pin star watch follow
    fork clone branch lock archive open change toggle switch start stop schedule scale deploy release merge trigger
    retry rerun launch mount cherry pick join leave accept note draft type format place new manage play test backup
    cache index rate vote react connect disconnect confirm increase decrease turn resolve verify refresh continue
    attempt setup handoff escalate
  send: post push comment message email mail share mention sms contact request review
  spend: book order charge refund transfer trade payout redeem
  destroy: clean cleanup trash
  privilege: block permit allow
  run: run call shell bash sh terminal command cmd

# Verbs that read or act, depending on their object. The first phrase that fits a tool's name holds.
# `objects` are singular. A reading phrase needs the last word of the verb's object, and any other needs any of its words.
phrases:
  - {verbs: convert, objects: fund money balance asset crypto coin dust holding share point credit wallet, class: spend}
  - {verbs: convert, objects: lead contact account issue ticket task draft user member quote order table, class: write}
  - verbs: convert
    objects:
      time timezone date timestamp unit currency temperature length weight coordinate color colour markdown md html json
      yaml xml csv text string code format encoding case number base hex pdf image document doc url address query sql
    class: read
  - verbs: report
    objects: user account member player profile seller post message comment content abuse spam phishing fraud
    class: send
  - verbs: report
    objects: bug issue problem error incident outage progress result outcome completion blocked lost stolen missing
    class: write
  - {verbs: return, objects: order purchase payment fund deposit, class: spend}
  - {verbs: return, objects: item product book equipment rental car vehicle, class: write}
  - {verbs: receive, objects: payment fund money, class: spend}
  - {verbs: receive, objects: message, class: read}
  - {verbs: receive, objects: stock shipment inventory good delivery, class: write}
  - verbs: log
    objects: time hour work call meeting workout meal food expense weight interaction decision habit visit mood note
    class: write
  - {verbs: load, objects: fund money card wallet, class: spend}
  - {verbs: load, objects: fixture dump backup extension plugin, class: write}
  - {verbs: provide, objects: liquidity collateral, class: spend}
  - {verbs: provide, objects: feedback consent answer input approval, class: write}
  - {verbs: print, objects: label document receipt badge ticket job invoice photo check, class: write}
  - {verbs: ping, objects: user member team channel reviewer assignee oncall, class: send}
  - {verbs: quote, objects: tweet post, class: send}
  - {verbs: snapshot, objects: volume disk vm instance database, class: write}
  - {verbs: extract, objects: archive zip tar tarball, class: write}
  - {verbs: sleep, objects: device computer machine host server, class: write}
  - {verbs: resolve, objects: id name host hostname domain dns address symbol reference url uri doi handle, class: read}
  - {verbs: run, objects: report search, class: read}
  - {verbs: take capture, objects: screenshot, class: read}

# With these particles right after them, reading verbs act: check_in, log_out, top_up.
phrasalVerbs:
  write: check_in check_out check_off log_in log_out log_off
  spend: top_up top_off

words:
  # Where no phrase fits them, these read only if other evidence agrees.
  twoFacedVerbs: convert report return receive provide
  # These change something or only hand back a result, so the evidence decides even where they open a description.
  mildChanges: generate export open verify review
  # These act, in ways too varied for a class. A name or a description that opens with one is not taken for a read.
  otherActs:
    abandon accrue acquire adopt advance advertise amend annotate annul anonymize arm ascend attest auction autofix
    award backfill bind bookmark boost bootstrap borrow bounce bump burn bury claim combine compact complain compose
    compress conclude consume correct curate cut debit decline decrypt defer defrag delegate deliver demolish
    deprecate detonate dial disarm disburse dispose dispute dissolve distribute downgrade downvote eject elect
    eliminate emulate encrypt end endorse enforce engage enlist enrich enter establish exclude exercise exit expel
    extend failover favorite finalize fire fix flag flash forfeit freeze fulfil fulfill halt hire hold initiate inject
    insure invalidate isolate keep kick land lend like liquidate lower mint moderate mutate nominate nudge obsolete
    offboard onboard opt override park postpone propose punish quarantine quit raise reactivate rebalance rebook
    recalculate recall reclaim reconcile recreate recycle redact redirect redrive reduce reformat reimburse reinstall
    reinstate relaunch reload relocate remediate remind repair repay replay replicate repost reprioritize reprocess
    requeue rescan reshuffle restock resubmit retire retract reverse revise rewrite ring roll seal seed seize settle
    shift ship shrink shuffle shut sign silence skip spawn split squash stake strip substitute supersede surrender
    swap sweep swipe tap throttle topup train transform transition transmit triage trim tune unbind unfreeze unload
    unmount unseal unshare unstake unsuspend upvote vacuum vest waive wake warn whitelist wire wrap yank
  # What descriptions say before they come to the verb.
  preamble:
    this the a an tool function command method endpoint api operation use used is will can to for that which you when
    allows allow lets let helps help enables user users it please permanently recursively quickly automatically safely
    directly batch bulk
    perform performs
  # Reading verbs that are never nouns.
  fetches: get describe fetch retrieve show
  # Changing verbs that are believed wherever they stand.
  plainChanges: create add update edit modify write replace rename delete remove destroy purge clear send
  starters: start stop launch trigger retry rerun toggle
  reports: output status logs history

  # What is changed matters as much as the verb: creating a note is a write, and creating a payment is not.
  authority:
    permission role rolebinding rbac iam acl privilege collaborator member membership admin owner ownership token
    credential password secret certificate webhook hook protection sso mfa oauth apikey entitlement
  money:
    payment payout charge refund invoice order purchase transaction transfer trade booking reservation subscription
    billing fund insurance
  # These touch an order or an invoice, and move no money.
  bookkeepingVerbs: mark label tag export generate sort
  messages:
    email mail message sms tweet post comment reply notification invitation invite announcement discussion issue
    ticket review gist pr mr
  publishingVerbs: create add submit new open make write schedule
  infrastructure:
    cluster deployment pod container vm vmss instance server namespace helm kubernetes k8s terraform stack
    infrastructure dns firewall network vpc subnet gateway bucket volume disk database lambda pipeline workflow runner
    environment release production prod service daemon db webapp vault
  operationsVerbs:
    deploy scale provision restart reboot rollback cordon uncordon upgrade install migrate promote demote trigger
    rerun release
  # Merging these changes no shared code.
  documents: file pdf cell document table
  secrets: secret password credential kubeconfig apikey passphrase
  # With these, what is read is about secrets, and holds none.
  aboutSecrets: scanning policy metadata random report
  tokenKinds: access session auth authorization refresh identity federation bearer api
  keyKinds: api ssh deploy access private signing gpg account

  # What a tool's name says about the language of its arguments.
  files: file files directory dir folder path fs filesystem editor rm rmdir mv cp
  shells: bash shell sh zsh terminal exec execute run command commands cmd cli process console ssh stdin
  interpreters: run exec execute eval evaluate repl interpreter ipython python
  databases:
    sql db database postgres postgresql pg mysql mariadb sqlite mssql oracle bigquery snowflake redshift clickhouse
    duckdb athena
  # With a program's name and only these, a tool runs that program on a task or on a list of arguments.
  runners: run execute call cli command cmd task script package manage management admin tool laravel php mcp
  searches: search websearch research find lookup grep ask retrieve recall similar
  pages: doc docs documentation web wiki knowledge kb faq article articles stackoverflow
  notes: note notes memory memories memo comment snippet
  keepingVerbs: create add save store write update edit append post
  otherQueryLanguages: graphql gql cypher neo4j gremlin sparql mongo mongodb
  # In those languages, these words change data.
  queryChanges: mutation create merge set insert update replace delete detach remove drop clear load

# A tool with one of these words in its name takes the rest of the command line, as kubectl {command: get pods} does.
programs:
  kubectl: kubectl
  helm: helm
  git: git
  gh: gh
  aws: aws
  az: az
  gcloud: gcloud
  docker: docker
  terraform: terraform
  npm: npm
  npx: npx
  pnpm: pnpm
  yarn: yarn
  bun: bun
  bunx: bunx
  deno: deno
  uv: uv
  uvx: uvx
  poetry: poetry
  cargo: cargo
  composer: composer
  dotnet: dotnet
  gradle: gradle
  mvn: mvn
  rails: rails
  rake: rake
  prisma: prisma
  alembic: alembic
  flyway: flyway
  cdk: cdk
  pulumi: pulumi
  wrangler: wrangler
  artisan: php artisan
  django: python manage.py

# The names under which tools take each kind of argument, without case or separators.
argumentNames:
  operation: action method operation op command subcommand verb mode
  command: command commands cmd cmdline commandline script shell shellcommand bash bashcommand argv chars clicommand
  code: code source sourcecode python javascript snippet cell
  query: sql sqlquery sqlstatement query queries statement statements querytext querystring q cypher
  path:
    path paths filepath filepaths file files filename targetfile targetpath absolutepath notebookpath dir dirname
    dirpath directory directorypath folder source src sourcepath destination dest dst destinationpath outputpath
    outputfile
  content:
    content contents text body message filetext newstr newstring newtext data html edits patch diff subject comment
    caption description payload
  recipient:
    to cc bcc recipient recipients receiver receiverid recipientemail recipientid toemail toaddress toaddresses email
    emails emailaddress phone phonenumber tonumber channel channelid channelname chatid roomid attendees
  url: url uri endpoint link href
  repository: repo repository repositoryid reponame projectid
