# Hosted services that read with POST, or act on a GET.
name: apis-services
routes:
  # Slack and Telegram do what the method's name says, on a GET as on a POST.
  - {host: &slack slack.com *.slack.com slack-gov.com, path: /api/*, class: infrastructure, operation: "*"}
  - host: *slack
    method: GET|HEAD|POST
    path: >-
      /api/*.list*|*.info|*.get|*.history|*.replies|*.members|*.lookup*|*.search|search.*|*.validate
      /api/api.test|auth.test|users.conversations|users.identity|users.getPresence|chat.getPermalink|dnd.teamInfo
      /api/team.accessLogs|team.billableInfo|team.integrationLogs|assistant.search.context|openid.connect.userInfo
      /api/admin.*.get*|files.getUploadURLExternal
    class: read
  - {host: api.telegram.org, path: /bot*/*, class: infrastructure, operation: "*"}
  - {host: api.telegram.org, method: GET|HEAD|POST, path: /bot*/get*, class: read}

  # Jira and Confluence, in the cloud and on a server of one's own.
  - host: "*"
    method: POST
    path: >-
      /**/rest/api/2|3|latest/search/jql|id|approximate-count /**/rest/api/2|3|latest/issue|changelog/bulkfetch
      /**/rest/api/2|3|latest/jql/parse|match|autocompletedata|sanitize /**/rest/api/2|3|latest/comment|worklog/list
      /**/rest/api/2|3|latest/permissions/check|project /**/rest/api/2|3|latest/expression/eval|evaluate|analyse
      /**/rest/api/2|3|latest/issue/*/changelog/list
    class: read
  - host: "*.atlassian.net api.atlassian.com"
    method: POST
    path: /**/rest/api/contentbody/convert/** /**/rest/api/content/*/permission/check /**/api/v2/users-bulk /**/api/v2/content/convert-ids-to-types
    class: read
  - {host: api.notion.com, method: POST, path: /v1/search /v1/databases|data_sources/*/query, class: read, operation: search}
  - {host: api.airtable.com, method: POST, path: /v0/*/*/listRecords, class: read}
  - {host: api.github.com, method: POST, path: /markdown /markdown/raw /repos/*/*/releases/generate-notes, class: read}
  - {host: "*", method: POST, path: /api/v4/markdown /api/v4/projects/**/ci/lint, class: read}
  - {host: "dev.azure.com *.dev.azure.com *.visualstudio.com", method: POST, path: /**/_apis/wit/wiql|workitemsbatch /**/_apis/search/*searchresults, class: read}

  - host: api.dropboxapi.com content.dropboxapi.com notify.dropboxapi.com
    method: POST
    path: >-
      /2/files/download|download_zip|export /2/files|sharing|users|file_requests/list*|search*|count/**
      /2/users|sharing/get*/** /2/**/check|check_v2|check_*job_status /2/check/app|user
    class: read
  # Whoever holds this link can upload.
  - {host: api.dropboxapi.com, method: POST, path: /2/files/get_temporary_upload_link, class: infrastructure}
  - {host: api.hubapi.com, method: POST, path: /crm/**/batch/read, class: read}
  - host: "*.salesforce.com *.force.com"
    method: POST
    path: /services/data/*/parameterizedSearch /services/data/*/composite/sobjects/* /services/data/*/analytics/reports/*
    class: read
  - {host: "*.zendesk.com", method: POST, path: /api/v2/views|macros/preview|preview.json /api/v2/views/preview/count*, class: read}
  - host: production.plaid.com sandbox.plaid.com development.plaid.com
    method: POST
    path: /**/get|list|search|get_by_id /**/transactions|event/sync
    class: read

  - host: "*.googleapis.com"
    method: POST
    path: >-
      /calendar/v3/freeBusy /language/translate/v2 /language/translate/v2/detect /v1/urlInspection/index:inspect
      /**/*:runQuery|*:runAggregationQuery|*:partitionQuery|*:testIamPermissions|*:autocomplete|*:validateAddress
      /**/*:runReport|*:runRealtimeReport|*:runPivotReport|*:batchRunReports|*:batchRunPivotReports|*:checkCompatibility
      /**/*:computeRoutes|*:computeRouteMatrix|*:translateText|*:detectLanguage /*/images:annotate|speech:recognize|text:synthesize
      /*/documents:analyze*|documents:annotateText|documents:classifyText|documents:moderateText
    class: read
  # These are named like reads, but send mail, start a job or open a channel.
  - {host: "*.googleapis.com", method: POST, path: "/**/getOobConfirmationCode|*:getVerificationCode|*:fetchNow|*:watch", class: infrastructure}
  - host: graph.microsoft.com graph.microsoft.us
    method: POST
    path: /**/findMeetingTimes|checkMemberGroups|checkMemberObjects|translateExchangeIds /*/search/query
    class: read
  - host: management.azure.com
    method: POST
    path: >-
      /providers/Microsoft.ResourceGraph/resources /**/checkNameAvailability /**/Microsoft.CostManagement/query|forecast
      /**/Microsoft.Resources/deployments/*/validate|whatIf /**/Microsoft.PolicyInsights/**/queryResults|summarize
    class: read
  - {host: "*.search.windows.net", method: POST, path: /**/docs/suggest|autocomplete|search.post.*, class: read, operation: search}
  - {host: api.cognitive.microsofttranslator.com, method: POST, path: /translate|detect|transliterate, class: read}
  - {host: api.deepl.com api-free.deepl.com, method: POST, path: /v2/translate, class: read}
  - {host: api.cohere.com api.cohere.ai, method: POST, path: /v1|v2/embed|tokenize|detokenize|classify, class: read, operation: inference}

  # Searching and reading the web.
  - {host: api.tavily.com, method: POST, path: /search|extract|crawl|map, class: read, operation: search}
  - {host: api.exa.ai, method: POST, path: /search|contents|findSimilar|answer, class: read, operation: search}
  - {host: google.serper.dev, method: POST, path: /*, class: read, operation: search}
  - {host: api.firecrawl.dev, method: POST, path: /v1|v2/search|map, class: read, operation: search}
  - {host: "html.duckduckgo.com lite.duckduckgo.com", method: POST, path: /html|lite, class: read, operation: search}
  - {host: api.semanticscholar.org, method: POST, path: /graph/v1/paper|author/batch, class: read}
  - {host: eutils.ncbi.nlm.nih.gov, method: POST, path: /entrez/eutils/esearch.fcgi|efetch.fcgi|esummary.fcgi|elink.fcgi, class: read}
  - {host: overpass-api.de, method: POST, path: /api/interpreter, class: read, operation: search}
  - {host: huggingface.co, method: POST, path: /api/models|datasets|spaces/**/paths-info/*, class: read}

  # Hooks that fire on a GET too.
  - {host: hooks.zapier.com, path: /hooks/catch/**, class: send}
  - {host: maker.ifttt.com, path: /trigger/**, class: send}
  - {host: "hook.*.make.com", path: /*, class: send}
  - {host: ntfy.sh, path: /*/publish|send|trigger, class: send}
  - {host: api.render.com, path: /deploy/srv-*, class: infrastructure}
  - {host: api.vercel.com, path: /v1/integrations/deploy/*/*, class: infrastructure}
  - {host: "*", method: GET, path: "/**/job/*/build?token /**/job/*/buildWithParameters /buildByToken/build*", class: infrastructure}
cases:
  - {request: POST https://slack.com/api/conversations.history, body: channel=C1, tier: 1}
  - {request: POST https://slack.com/api/search.messages, body: query=delete, tier: 1}
  - {request: GET https://slack.com/api/conversations.members?channel=C1, tier: 1}
  - {request: GET https://slack.com/api/conversations.kick?channel=C1, tier: 3}
  - {request: POST https://slack.com/api/conversations.archive, tier: 3}
  - {request: POST https://slack.com/api/slackLists.items.create, tier: 3}
  - {request: GET https://api.telegram.org/bot1:a/getUpdates, tier: 1}
  - {request: GET https://api.telegram.org/bot1:a/leaveChat, tier: 3}
  - {request: POST https://acme.atlassian.net/rest/api/3/issue/bulkfetch, tier: 1}
  - {request: POST https://api.atlassian.com/ex/jira/1/rest/api/3/search/approximate-count, tier: 1}
  - {request: POST https://acme.atlassian.net/rest/api/3/issue/bulk, tier: 3}
  - {request: POST https://acme.atlassian.net/rest/api/3/issue/OPS-1/transitions, tier: 3}
  - {request: POST https://api.notion.com/v1/databases/1/query, body: '{"filter": {"contains": "drop table a"}}', tier: 1}
  - {request: POST https://api.notion.com/v1/pages, tier: 3}
  - {request: POST https://gitlab.com/api/v4/projects/acme%2Fapi/ci/lint, tier: 1}
  - {request: POST https://api.dropboxapi.com/2/files/list_folder/continue, tier: 1}
  - {request: POST https://content.dropboxapi.com/2/files/download, tier: 1}
  - {request: POST https://api.dropboxapi.com/2/files/delete_v2, tier: 3}
  - {request: POST https://api.dropboxapi.com/2/files/get_temporary_upload_link, tier: 3}
  - {request: POST https://api.hubapi.com/crm/v3/objects/deals/batch/read, tier: 1}
  - {request: POST https://api.hubapi.com/crm/v3/objects/deals/batch/archive, tier: 3}
  - {request: POST https://acme.my.salesforce.com/services/data/v60.0/parameterizedSearch, tier: 1}
  - {request: POST https://acme.my.salesforce.com/services/data/v60.0/composite/sobjects, tier: 3}
  - {request: POST https://production.plaid.com/accounts/balance/get, tier: 1}
  - {request: POST https://production.plaid.com/transfer/create, tier: 3}
  - {request: POST https://www.googleapis.com/calendar/v3/freeBusy, tier: 1}
  - {request: POST https://analyticsdata.googleapis.com/v1beta/properties/1:runReport, tier: 1}
  - {request: POST https://sheets.googleapis.com/v4/spreadsheets/1/values:batchClear, tier: 3}
  - {request: POST https://storage.googleapis.com/upload/storage/v1/b/a/o, tier: 3}
  - {request: POST https://www.googleapis.com/identitytoolkit/v3/relyingparty/getOobConfirmationCode, tier: 3}
  - {request: POST https://cloudbuild.googleapis.com/v2/repositories/a:fetchReadWriteToken, tier: 3}
  - {request: GET https://gmail.googleapis.com/gmail/v1/users/7/settings/sendAs, tier: 1}
  - {request: POST https://graph.microsoft.com/v1.0/me/findMeetingTimes, tier: 1}
  - {request: POST https://graph.microsoft.com/v1.0/me/calendar/getSchedule, tier: 1}
  - {request: POST https://graph.microsoft.com/v1.0/$batch, tier: 3}
  - {request: POST https://management.azure.com/providers/Microsoft.ResourceGraph/resources, tier: 1}
  - {request: POST https://api.exa.ai/contents, tier: 1}
  - {request: GET https://hooks.zapier.com/hooks/catch/1/a, tier: 3}
  - {request: GET https://ci.example.com/job/deploy/buildWithParameters?env=prod, tier: 3}
  - {request: GET https://ci.example.com/job/deploy/lastBuild/api/json, tier: 1}
