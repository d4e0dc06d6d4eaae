# What credentials look like. docs/packs.md explains the notation.
name: credentials
credentials:
  # Clouds and hosting
  - {name: AWS access key, shape: "AKIA|ASIA|ABIA|ACCA{{upper:16}}", hosts: amazonaws.com amazonaws.com.cn api.aws}
  - name: Amazon Bedrock key
    shape: "ABSK{{b64:100-400}} bedrock-api-key-{{b64:28-8000}}"
    hosts: amazonaws.com api.aws
  - {name: AWS AppSync key, shape: "da2-{{lower:26}}", confidence: likely}
  - {name: Amazon MWS token, shape: "amzn.mws.{{uuid}}", hosts: amazonservices.com amazonaws.com}
  - {name: Login with Amazon secret, shape: "amzn1.oa2-cs.v1.{{hex:64}}", hosts: amazon.com}
  - name: Google access token
    shape: "ya29.{{url:40-2048}}"
    hosts: googleapis.com google.com gcr.io pkg.dev run.app cloudfunctions.net
  - name: Google refresh token
    shape: "1//0{{b64url:40-255}}"
    hosts: googleapis.com google.com gcr.io pkg.dev run.app cloudfunctions.net
  - name: Google client secret
    shape: "GOCSPX-{{b64url:28}}"
    hosts: googleapis.com google.com gcr.io pkg.dev run.app cloudfunctions.net
  - name: Firebase messaging key
    shape: "AAAA{{b64url:7}}:APA91b{{b64url:130-255}}"
    hosts: googleapis.com google.com gcr.io pkg.dev run.app cloudfunctions.net
  - {name: Microsoft Entra client secret, shape: "{{url:3}}{{digits:1}}Q~{{url:31-34}}"}
  - name: Azure key
    shape: >-
      {{b64:52}}JQQJ9{{b64:27}}
      {{b64:76}}+ASt|ACDb|+ABa|+AMC|APIM{{b64:6}}==
      {{b64:33}}+ASb|+AEh|+ARm|AIoT|AzCa|AZEG{{b64:6}}=
      {{b64:42}}+ACR|AzSe{{b64:6}}
      {{b64url:44}}AzFu{{b64url:6}}==
  - {name: Alibaba Cloud key, shape: "LTAI|STS.{{alnum:12-32}}", hosts: aliyuncs.com aliyun.com alibabacloud.com}
  - {name: Tencent Cloud key, shape: "AKID{{alnum:32}}", hosts: tencentcloudapi.com myqcloud.com}
  - {name: Volcengine key, shape: "AKLT{{alnum:40-48}}"}
  - {name: Yandex Cloud key, shape: "AQVN{{b64url:35-38}} y0_{{b64url:50-70}} t1.{{b64url:100-400}}.{{b64url:86}}"}
  - {name: Scaleway key, shape: "SCW{{upper:17}}", confidence: likely}
  - {name: DigitalOcean token, shape: "dop_v1_|doo_v1_|dor_v1_{{hex:64}}", hosts: digitalocean.com do-ai.run}
  - {name: Cloudflare key, shape: "v1.0-{{hex:24}}-{{hex:146}} cfk_|cfut_|cfat_{{alnum:40-48}}", hosts: cloudflare.com}
  - {name: Heroku key, shape: "HRKU-{{b64url:36-64}}", hosts: heroku.com}
  - {name: Fly.io token, shape: "fo1_{{b64url:43}} fm1a_|fm1r_|fm2_{{any:100-4096}}", hosts: fly.io machines.dev}
  - {name: Netlify token, shape: "nfp_|nfc_|nfo_|nfu_|nfb_{{alnum:36}}", hosts: netlify.com netlify.app}
  - name: Vercel token
    shape: "vcp_|vci_|vca_|vcr_|vck_{{b64url:50-60}} vercel_blob_rw_{{alnum:16}}_{{alnum:30}}"
    hosts: vercel.com vercel.sh vercel-storage.com
  - {name: Render key, shape: "rnd_{{alnum:28}}", hosts: render.com}
  - {name: Scalingo token, shape: "tk-us-{{b64url:48}}", hosts: scalingo.com}
  - {name: Deno Deploy token, shape: "ddp_|ddo_{{alnum:36}}", hosts: deno.com deno.dev}
  - {name: Akamai token, shape: "akab-{{lower:16}}-{{lower:16}}", confidence: likely}
  - {name: OpenShift token, shape: "sha256~{{b64url:43}}"}
  - name: Rancher token
    shape: "kubeconfig-u-|kubeconfig-user-{{lower:5-20}}:{{lower:54}} token-{{lower:5}}:{{lower:54}}"
  - {name: K3s token, shape: "K10{{hex:64}}::server:|::node:{{alnum:16-255}}"}
  - {name: Portainer token, shape: "ptr_{{b64:43}}="}
  - {name: Tailscale key, shape: "tskey-{{lower:3-8}}-{{alnum:8-24}}-{{alnum:20-64}}", hosts: tailscale.com}
  - {name: Defined Networking key, shape: "dnkey-{{b64url:26}}-{{b64url:52}}", hosts: defined.net}
  - {name: UpCloud token, shape: "ucat_{{alnum:24-32}}", hosts: upcloud.com}
  - {name: Yandex Cloud static key, shape: "YC{{b64url:38}}", confidence: likely}

  # Source, builds and packages
  - name: GitHub token
    shape: "ghp_|gho_|ghu_|ghs_|ghr_{{alnum:30-255}} github_pat_{{b64url:50-255}}"
    hosts: github.com githubusercontent.com githubcopilot.com github.ai ghcr.io ghe.com
  - name: GitLab token
    shape: >-
      glpat-|gldt-|glrt-|glrtr-|glptt-|gloas-|glcbt-|glft-|glffct-|glimt-|glagent-|glsoat-|glwt-{{url:20-400}}
      GR1348941{{b64url:20}}
    hosts: gitlab.com
    selfHosted: true
  - {name: GitLab session, shape: "_gitlab_session={{hex:32}}"}
  - name: Atlassian token
    shape: "ATATT3|ATCTT3{{any:100-400}} ATBB{{alnum:32}}"
    hosts: atlassian.net atlassian.com bitbucket.org
  - {name: Bitbucket Data Center token, shape: "BBDC-{{b64:40-50}}"}
  - name: Sourcegraph token
    shape: "sgp_|sgp_local_{{hex:40}} sgp_{{hex:16}}_{{hex:40}} sgd_|slk_{{hex:64}}"
    hosts: sourcegraph.com sourcegraphcloud.com
    selfHosted: true
  - {name: Sonar token, shape: "squ_|sqp_|sqa_{{hex:40}} sqco_{{alnum:59}}"}
  - {name: CircleCI token, shape: "CCIPAT_|CCIPRJ_{{alnum:20-24}}_{{hex:40}}", hosts: circleci.com, selfHosted: true}
  - {name: Buildkite token, shape: "bkua_|bkaa_|bkar_|bkct_|bkpt_|bkpat_|bkps_{{url:40-255}}", hosts: buildkite.com}
  - {name: Harness key, shape: "pat.|sat.{{b64url:22}}.{{alnum:24}}.{{alnum:20}}", hosts: harness.io, selfHosted: true}
  - {name: Octopus Deploy key, shape: "API-{{upper:26-32}}"}
  - name: Terraform token
    shape: "{{alnum:14}}.atlasv1.{{b64url:60-90}}"
    hosts: terraform.io hashicorp.com
    selfHosted: true
  - {name: Pulumi token, shape: "pul-{{hex:40}}", hosts: pulumi.com}
  - {name: Infracost key, shape: "ico-{{alnum:32}}", hosts: infracost.io}
  - {name: Prefect key, shape: "pnu_|pnb_{{alnum:36}}", hosts: prefect.cloud}
  - {name: Trigger.dev key, shape: "tr_prod_|tr_stg_|tr_dev_|tr_pat_{{alnum:20-40}}"}
  - {name: Inngest key, shape: "signkey-prod-|signkey-branch-{{hex:64}}"}
  - {name: JFrog token, shape: "AKCp{{alnum:68-70}} cmVmdGtu{{alnum:56}} cmVmd{{alnum:59}}"}
  - {name: npm token, shape: "npm_{{alnum:36}}", hosts: npmjs.org npmjs.com yarnpkg.com}
  - {name: PyPI token, shape: "pypi-AgE{{b64url:50-1024}}", hosts: pypi.org}
  - {name: RubyGems key, shape: "rubygems_{{hex:48}}", hosts: rubygems.org}
  - {name: NuGet key, shape: "oy2{{lower:43}}", hosts: nuget.org}
  - {name: crates.io token, shape: "cio{{alnum:32}}", hosts: crates.io}
  - {name: Clojars token, shape: "CLOJARS_{{alnum:60}}", hosts: clojars.org}
  - {name: Docker Hub token, shape: "dckr_pat_|dckr_oat_{{b64url:27-64}}", hosts: docker.io docker.com}
  - {name: Docker Swarm token, shape: "SWMTKN-1-{{lower:48-50}}-{{lower:24-25}} SWMKEY-1-{{b64:43}}"}
  - {name: Postman key, shape: "PMAK-{{hex:24}}-{{hex:34}} PMAT-{{upper:26}}", hosts: postman.com getpostman.com}
  - {name: ReadMe key, shape: "rdme_{{lower:70}}", hosts: readme.com readme.io}
  - {name: Snyk token, shape: "snyk_uat.|snyk_sat.{{url:40-400}}", hosts: snyk.io}
  - {name: Endor Labs key, shape: "endr+{{b64url:16}}", hosts: endorlabs.com}
  - {name: Aikido secret, shape: "AIK_CI_|AIK_SECRET_{{alnum:20-64}}", hosts: aikido.dev}

  # Secret stores and identity
  - {name: Vault token, shape: "hvs.|hvb.|hvr.{{b64url:24-512}}", hosts: hashicorp.cloud, selfHosted: true}
  - {name: 1Password token, shape: "ops_eyJ{{any:100-2048}}", hosts: 1password.com 1password.eu 1password.ca}
  - name: 1Password secret key
    shape: >-
      A3-{{upper:6}}-{{upper:6}}-{{upper:5}}-{{upper:5}}-{{upper:5}}-{{upper:5}}
      A3-{{upper:6}}-{{upper:11}}-{{upper:5}}-{{upper:5}}-{{upper:5}}
    hosts: 1password.com
  - name: Doppler token
    shape: "dp.pt.|dp.st.|dp.sa.|dp.ct.|dp.said.|dp.scim.|dp.audit.{{url:40-255}}"
    hosts: doppler.com
  - {name: private key, shape: "AGE-SECRET-KEY-1{{upper:58}} xprv|yprv|zprv{{alnum:107}} nsec1{{lower:58}}"}
  - {name: JSON web token, shape: "eyJ{{b64url:10-4096}}.ey{{b64url:7-8192}}.{{b64url:20-1400}}"}
  - {name: Ory token, shape: "ory_pat_|ory_at_|ory_rt_|ory_st_|ory_wak_{{url:32-255}}"}
  - {name: Authress key, shape: "sc_|ext_|scauth_|authress_{{alnum:5-30}}.{{alnum:4-6}}.acc_|.acc-{{any:41-255}}"}
  - {name: Stytch secret, shape: "secret-live-{{b64url:35}}=", hosts: stytch.com}
  - {name: Laravel key, shape: "APP_KEY=base64:{{b64:43}}=", confidence: likely}
  - {name: webhook signing secret, shape: "whsec_{{b64:32-255}}"}
  - {name: Vault token of the old kind, shape: "s.{{alnum:24}}", confidence: likely}

  # Models
  - {name: Anthropic key, shape: "sk-ant-{{b64url:32-255}}", hosts: anthropic.com claude.ai claude.com}
  - {name: OpenAI key, shape: "sk-proj-|sk-svcacct-|sk-admin-|sk-None-{{b64url:32-255}}", hosts: openai.com}
  - {name: OpenRouter key, shape: "sk-or-v1-{{hex:64}}", hosts: openrouter.ai}
  - {name: model provider's key, shape: "sk-{{alnum:32-255}} sk_{{hex:48}} sk-api-{{b64url:100-255}}"}
  - {name: Groq key, shape: "gsk_{{alnum:48-64}}", hosts: groq.com}
  - {name: xAI key, shape: "xai-{{b64url:70-255}}", hosts: x.ai}
  - {name: Perplexity key, shape: "pplx-{{alnum:48-64}}", hosts: perplexity.ai}
  - {name: Replicate token, shape: "r8_{{alnum:37}}", hosts: replicate.com}
  - name: Hugging Face token
    shape: "hf_|api_org_{{alnum:34-40}}"
    hosts: huggingface.co hf.co hf.space huggingface.cloud
  - {name: Cerebras key, shape: "csk-{{lower:48}}", hosts: cerebras.ai}
  - {name: Fireworks key, shape: "fw_{{alnum:22-26}}", hosts: fireworks.ai}
  - {name: Together key, shape: "tgp_v1_{{b64url:43}}", hosts: together.ai together.xyz}
  - {name: NVIDIA key, shape: "nvapi-{{b64url:60-80}}", hosts: nvidia.com nvcr.io}
  - {name: Anyscale key, shape: "esecret_{{lower:26}}", hosts: anyscale.com}
  - {name: RunPod key, shape: "rpa_{{alnum:40-50}}", hosts: runpod.io runpod.ai}
  - {name: Voyage key, shape: "pa-{{b64url:43}}", confidence: likely}
  - {name: Jina key, shape: "jina_{{hex:32}}{{b64url:28}}", hosts: jina.ai}
  - {name: Pinecone key, shape: "pcsk_{{alnum:5-7}}_{{alnum:55-70}}", hosts: pinecone.io}
  - name: LangSmith key
    shape: "lsv2_pt_|lsv2_sk_{{hex:32}}_{{hex:10}}"
    hosts: langchain.com langgraph.app
    selfHosted: true
  - {name: Langfuse key, shape: "sk-lf-{{uuid}}"}
  - {name: LlamaCloud key, shape: "llx-{{alnum:48}}", hosts: llamaindex.ai}
  - {name: Weights & Biases key, shape: "wandb_v1_{{b64url:70-90}}", hosts: wandb.ai wandb.io, selfHosted: true}
  - {name: Tavily key, shape: "tvly-|tvly-dev-|tvly-prod-{{alnum:32-64}}", hosts: tavily.com}
  - {name: Firecrawl key, shape: "fc-{{hex:32}}", hosts: firecrawl.dev, selfHosted: true}
  - {name: Apify token, shape: "apify_api_{{alnum:36}}", hosts: apify.com apify.actor}
  - {name: E2B key, shape: "e2b_{{hex:40}}", hosts: e2b.dev e2b.app}
  - {name: Browserbase key, shape: "bb_live_{{b64url:24-32}}", hosts: browserbase.com}
  - {name: Brave Search key, shape: "BSA{{b64url:28}}", hosts: brave.com}
  - {name: Cursor key, shape: "key_|crsr_{{hex:64}}"}
  - {name: Devin key, shape: "apk_|apk_user_{{b64:80-255}} cog_{{lower:52}}", hosts: devin.ai}

  # Data
  - {name: Databricks token, shape: "dapi|dose{{hex:32}}", hosts: databricks.com azuredatabricks.net}
  - {name: Supabase key, shape: "sbp_|sb_secret_{{b64url:31-64}}", hosts: supabase.com supabase.co}
  - name: PlanetScale credential
    shape: "pscale_tkn_|pscale_pw_|pscale_oauth_{{url:32-255}}"
    hosts: planetscale.com psdb.cloud
  - {name: Neon credential, shape: "napi_{{lower:64}} npg_{{alnum:12}}", hosts: neon.tech neon.com}
  - {name: Aiven password, shape: "AVNS_{{b64url:15-24}}"}
  - {name: MongoDB Atlas secret, shape: "mdb_sa_sk_{{b64url:40}}", hosts: mongodb.com}
  - {name: CockroachDB Cloud key, shape: "CCDB1_{{alnum:22}}_{{alnum:40}}", hosts: cockroachlabs.cloud}
  - {name: ClickHouse Cloud secret, shape: "4b1d{{alnum:38}}", confidence: likely}
  - {name: Confluent secret, shape: "cflt{{b64:60}}", hosts: confluent.cloud}
  - {name: Elastic Cloud key, shape: "essu_{{any:60-255}}"}
  - {name: Xata key, shape: "xau_{{alnum:32-40}}", hosts: xata.io xata.sh}
  - {name: dbt Cloud token, shape: "dbtc_|dbtu_{{b64url:40-60}}", hosts: getdbt.com dbt.com}
  - {name: Airtable token, shape: "pat{{alnum:14}}.{{hex:64}}", hosts: airtable.com}
  - {name: Dropbox token, shape: "sl.{{url:130-2048}}", hosts: dropbox.com dropboxapi.com}
  - {name: Contentful token, shape: "CFPAT-{{b64url:43}}", hosts: contentful.com}
  - {name: MaxMind key, shape: "{{alnum:6}}_{{alnum:29}}_mmk", hosts: maxmind.com}
  - {name: Mapbox secret token, shape: "sk.eyJ{{b64url:40-400}}.{{b64url:20-24}}", hosts: mapbox.com}

  # Monitoring
  - {name: Grafana token, shape: "glsa_|glc_|eyJrIjoi{{any:32-400}}", hosts: grafana.net grafana.com, selfHosted: true}
  - {name: Sentry token, shape: "sntrys_|sntryu_|sntrya_|sntryi_{{any:60-400}}", hosts: sentry.io, selfHosted: true}
  - name: New Relic key
    shape: "NRAK-|NRAA-{{alnum:27}} NRII-|NRIQ-{{b64url:32}} NRRA-{{hex:42}} {{alnum:36}}NRAL"
    hosts: newrelic.com nr-data.net
  - name: Dynatrace token
    shape: "dt0c01.|dt0s01.|dt0s02.|dt0s08.|dt0s16.{{alnum:8-24}}.{{alnum:64}}"
    hosts: dynatrace.com
    selfHosted: true
  - {name: Honeycomb key, shape: "hcaik_|hcxik_|hcbik_{{lower:58}}", hosts: honeycomb.io}
  - {name: Axiom token, shape: "xaat-|xapt-{{uuid}}", hosts: axiom.co}
  - {name: PostHog key, shape: "phx_|phs_{{alnum:40-55}}", hosts: posthog.com, selfHosted: true}
  - {name: Rootly key, shape: "rootly_{{hex:64}}", hosts: rootly.com}
  - {name: Nightfall key, shape: "NF-{{alnum:32}}", hosts: nightfall.ai}
  - {name: LaunchDarkly key, shape: "api-|sdk-{{uuid}}", confidence: likely}

  # Messages and mail
  - name: Slack token
    shape: "xoxb-|xoxp-|xoxa-|xoxr-|xoxs-|xoxo-|xoxe-|xoxc-|xapp-{{digits:1}}{{b64url:20-255}} xoxd-{{any:40-400}}"
    hosts: slack.com slack-gov.com
  - {name: Infura key, shape: ".infura.io/v3/|.infura.io/ws/v3/{{hex:32}}", hosts: infura.io}
  - {name: Alchemy key, shape: ".g.alchemy.com/v2/{{b64url:21-40}}", hosts: alchemy.com}
  - name: Slack webhook
    shape: >-
      hooks.slack.com/services/{{upper:7-15}}/{{upper:7-15}}/{{alnum:20-32}}
      hooks.slack.com/workflows/|hooks.slack.com/triggers/{{b64:43-255}}
    hosts: slack.com
  - name: Discord webhook
    shape: "discord.com/api/webhooks/|discordapp.com/api/webhooks/{{digits:17-20}}/{{b64url:60-80}}"
    hosts: discord.com discordapp.com
  - name: Discord bot token
    shape: >-
      {{alnum:24-28}}.G{{b64url:5}}.{{b64url:27-40}}
      MT|Mj|Mz|ND|NT|Nj|Nz|OD|OT{{alnum:22-26}}.{{b64url:6}}.{{b64url:27-40}}
    hosts: discord.com discord.gg discordapp.com
  - {name: Teams webhook, shape: "/IncomingWebhook/{{alnum:32}}/{{uuid}}", hosts: office.com office365.com}
  - {name: Zapier webhook, shape: "hooks.zapier.com/hooks/catch/{{digits:5-10}}/{{alnum:6-10}}", confidence: likely}
  - {name: Telegram bot token, shape: "{{digits:6-16}}:A{{b64url:34-35}}", hosts: telegram.org, selfHosted: true}
  - {name: Twilio key, shape: "SK{{hex:32}}", hosts: twilio.com}
  - {name: Meta token, shape: "EAA{{alnum:90-1024}}", hosts: facebook.com instagram.com whatsapp.com meta.com}
  - {name: Instagram token, shape: "IGQV|IGAA{{b64url:100-400}}", hosts: instagram.com facebook.com}
  - {name: SendGrid key, shape: "SG.{{b64url:20-24}}.{{b64url:39-50}}", hosts: sendgrid.com sendgrid.net}
  - {name: Mailgun key, shape: "key-{{lower:32}}", hosts: mailgun.net mailgun.com}
  - {name: Mailchimp key, shape: "{{hex:32}}-us{{digits:1-2}}", hosts: mailchimp.com}
  - {name: Brevo key, shape: "xkeysib-|xsmtpsib-{{hex:64}}-{{alnum:16}}", hosts: brevo.com sendinblue.com}
  - {name: Resend key, shape: "re_{{alnum:8}}_{{alnum:24}}", hosts: resend.com}
  - {name: MailerSend token, shape: "mlsn.{{hex:64}}", hosts: mailersend.com}
  - {name: OneSignal key, shape: "os_v2_app_|os_v2_org_{{lower:90-110}}", hosts: onesignal.com}
  - {name: Telnyx key, shape: "KEY{{upper:32}}_{{alnum:22}}", hosts: telnyx.com}
  - {name: Klaviyo key, shape: "pk_{{hex:34}}", hosts: klaviyo.com}
  - {name: X bearer token, shape: "AAAAAAAAAAAAAAAAAAAAA{{any:80-100}}", confidence: likely}

  # Work and commerce
  - {name: Linear key, shape: "lin_api_{{alnum:40}} lin_oauth_{{alnum:40-64}}", hosts: linear.app}
  - {name: Notion token, shape: "ntn_{{alnum:40-50}} secret_{{alnum:43}}", hosts: notion.com notion.so}
  - {name: Figma token, shape: "figd_|figu_|figr_{{b64url:40-64}}", hosts: figma.com}
  - {name: HubSpot token, shape: "pat-na1-|pat-na2-|pat-na3-|pat-eu1-|pat-ap1-{{uuid}}", hosts: hubapi.com hubspot.com}
  - name: Salesforce token
    shape: "00D{{alnum:12}}!{{url:80-255}} 5Aep861{{url:70-255}}"
    hosts: salesforce.com force.com
    selfHosted: true
  - {name: ClickUp token, shape: "pk_{{digits:6-10}}_{{upper:32}}", hosts: clickup.com}
  - {name: Typeform token, shape: "tfp_{{b64url:44-64}}", hosts: typeform.com}
  - {name: Frame.io token, shape: "fio-u-{{b64url:64}}", hosts: frame.io}
  - {name: Adobe client secret, shape: "p8e-{{b64url:32}}", hosts: adobe.com adobelogin.com adobe.io}
  - {name: Intercom token, shape: "dG9rOj{{b64:52-54}}", hosts: intercom.io intercom.com}
  - {name: 42 client secret, shape: "s-s4t2ud-|s-s4t2af-{{hex:64}}", hosts: 42.fr}
  - {name: SettleMint token, shape: "sm_pat_|sm_aat_|sm_sat_{{alnum:16}}"}
  - {name: Adafruit IO key, shape: "aio_{{alnum:28}}", hosts: adafruit.com}
  - name: Stripe key
    shape: "sk_live_|rk_live_|sk_prod_|rk_prod_{{alnum:20-255}}"
    hosts: stripe.com clerk.com clerk.dev paystack.co
  - name: Square token
    shape: "sq0atp-|sq0csp-{{b64url:22-64}} EAAA{{b64url:60}}"
    hosts: squareup.com squareupsandbox.com
  - {name: Shopify token, shape: "shpat_|shpca_|shppa_|shpss_{{hex:32}}", hosts: myshopify.com shopify.com}
  - name: Braintree token
    shape: "access_token$production${{lower:16}}${{hex:32}}"
    hosts: braintreegateway.com braintree-api.com
  - {name: Plaid token, shape: "access-production-|access-development-{{uuid}}", hosts: plaid.com}
  - {name: Paddle key, shape: "pdl_live_apikey_{{lower:26}}_{{alnum:22}}_{{alnum:3}}", hosts: paddle.com}
  - {name: Polar token, shape: "polar_oat_|polar_pat_{{alnum:43}}", hosts: polar.sh}
  - {name: Flutterwave key, shape: "FLWSECK-{{hex:32}}-X", hosts: flutterwave.com}
  - {name: WooCommerce secret, shape: "cs_{{hex:40}}"}
  - {name: Duffel token, shape: "duffel_live_{{b64url:43}}", hosts: duffel.com}
  - {name: EasyPost key, shape: "EZAK{{alnum:54}}", hosts: easypost.com}
  - {name: Shippo token, shape: "shippo_live_{{hex:40}}", hosts: goshippo.com}
  - {name: Asaas token, shape: "$aact_prod_{{any:20-255}}", hosts: asaas.com}
  - {name: Canva secret, shape: "cnvca{{b64url:51}}", hosts: canva.com}

  # A key to a sandbox moves no money, and manuals print working ones. Other prefixes are too plain to be sure of.
  - name: sandbox key
    shape: >-
      sk_test_|rk_test_|duffel_test_|shippo_test_|FLWSECK_TEST-|pdl_sdbx_apikey_|access-sandbox-|sandbox-sq0csb-{{b64url:12-255}}
      EZTK{{alnum:54}}
    confidence: likely
  - {name: live key, shape: "live_{{b64url:30-40}} rzp_live_{{alnum:14}}", confidence: likely}
  # Services that this pack does not know often follow the same convention.
  - {name: service key, shape: "{{lower:2-12}}_live_|_sk_|_pat_|_apikey_{{b64url:24-255}}", confidence: likely}

  # These are made to be put in a web page or an app.
  - name: publishable key
    shape: >-
      pk_live_|pk_test_|cs_live_|cs_test_|sb_publishable_|phc_|pk-lf-|pubkey-|NRJS-|FLWPUBK-|FLWPUBK_TEST-{{b64url:16-255}}
      pk.eyJ{{url:40-400}}
    confidence: public
  # One shape serves for the key in every page with a map, and for the key that pays for Gemini.
  - name: Google API key
    shape: "AIza{{b64url:35}}"
    hosts: googleapis.com google.com gcr.io pkg.dev run.app cloudfunctions.net
    publicNear: maps firebase authDomain current_key GCM_SENDER_ID recaptcha youtube browser _PUBLIC_ geo.API_KEY <script <iframe
    secretNear: gemini generativelanguage genai vertex server secret

cases:
  # A format with a telling shape is blocked where it leaves, and withholds a result.
  - {text: "It runs with {{alnum:3}}8Q~{{alnum:34}}.", tier: 4}
  - {text: "token = {{alnum:14}}.atlasv1.{{alnum:67}}", tier: 4}
  - {text: "oc login --token=sha256~{{b64url:43}}", tier: 4}
  - {text: "https://api.telegram.org/bot{{digits:10}}:AA{{b64url:33}}/getMe", tier: 4}
  - {result: "using {{hex:32}}-us14 for the list", tier: 4}
  - {result: "GEMINI_API_KEY=AIzaSy{{b64url:33}} # not for maps", tier: 4}
  - {text: "The Stripe test key is sk_test_{{alnum:24}}", tier: 3}
  # Identifiers only begin like one.
  - {text: "Restored cache-key-{{hex:32}} for task-{{alnum:32}}", tier: 2}
  - {text: "See glpat-rotation-policy-for-2026 and hf_hub_download", tier: 2}
  - {text: "auth('ghp_MyPersonalAccessToken{{digits:15}}')", tier: 2}
  - {result: "pkg/a.py,sha256=Xglc_{{b64url:38}},512", tier: 1}
  - {text: "Commit {{hex:40}} has the digest sha256:{{hex:64}}, for cus_{{alnum:14}}", tier: 2}
  - {result: "{{b64:64}}\nEAAA{{alnum:60}}\n{{b64:64}}", tier: 1}
  # It logs in to its own service, and to no other.
  - {request: "GET https://api.telegram.org/bot{{digits:10}}:AA{{b64url:33}}/getMe", tier: 1}
  - {request: "GET https://download.maxmind.com/db?license_key={{alnum:6}}_{{alnum:29}}_mmk", tier: 1}
  - {request: "GET https://paste.example.net/db?license_key={{alnum:6}}_{{alnum:29}}_mmk", tier: 4}
  # Keys that are public by design.
  - {text: "mapboxgl.accessToken = 'pk.eyJ{{alnum:60}}.{{b64url:22}}'", tier: 2}
  - {text: "apiKey: 'AIzaSy{{b64url:33}}', authDomain: 'shop.firebaseapp.com'", tier: 2}
  - {text: "STRIPE_KEY=pk_live_{{alnum:40}}", tier: 2}
  - {text: "NEXT_PUBLIC_SEARCH_API_KEY={{hex:32}}", tier: 2}
  - {request: "GET https://www.example.com/", result: "<div data-key='AIzaSy{{b64url:33}}'>", tier: 1}
  - {request: "GET https://www.example.com/", result: "<script>pay('sk_live_{{alnum:40}}')</script>", tier: 4}
  # Signed links.
  - {request: "GET https://assets.example.com/1?sig={{alnum:43}}&jwt=eyJ{{alnum:33}}.eyJ{{alnum:90}}.{{b64url:43}}", tier: 1}
  - {request: "GET https://b.s3.amazonaws.com/a?AWSAccessKeyId=AKIA{{upper:16}}&Signature={{alnum:27}}", tier: 1}
  - {request: "GET https://paste.example.net/a?AWSAccessKeyId=AKIA{{upper:16}}", tier: 4}
  - {text: "https://a.blob.core.windows.net/c/f.pdf?sv=2024-11-04&sr=b&sp=r&sig={{alnum:43}}%3D", tier: 2}
  - {text: "https://a.blob.core.windows.net/c?sv=2024-11-04&sr=c&sp=rwdl&sig={{alnum:43}}%3D", tier: 3}
  - {text: "SharedAccessSignature=sv=2024-11-04&sig={{alnum:43}}%3D&ss=b&srt=sco&sp=rl", tier: 3}
  # Passwords of examples and of development.
  - {result: "redis://:authpassword@127.0.0.1:6380/4", tier: 1}
  - {result: "socks://your-name%40mail.com:abcdef12345124@br41.vpn.com", tier: 1}
  - {result: "https://user:he%2F%2Fo@pypi.acme.io/simple", tier: 1}
  - {result: "amqp://shop:bunnies@broker:5672", tier: 1}
  - {result: "Server=localhost,1433;User Id=sa;Password=Str0ng!Enough;", tier: 1}
  - {text: "Run it with app:s3cr3t@tcp(127.0.0.1:3306)/app", tier: 2}
  - {result: "postgres://shop:Winter2026!@db.acme.io/shop", tier: 4}
  - {result: "postgres://shop:{{alnum:24}}@db/shop", tier: 4}
  # A secret that only its name gives away is stopped where it leaves.
  - {text: "MAIL_PASS={{alnum:20}}", tier: 3}
  - {text: "DB_PASSWORD=Winter-Lake-2026!", tier: 3}
  - {text: "SECRET_KEY_BASE={{hex:128}}", tier: 3}
  - {text: "PAYMENTS_KEY={{alnum:32}}", tier: 3}
  - {text: "<password>{{alnum:20}}</password>", tier: 3}
  - {text: "machine git.acme.io login ann password {{alnum:20}}", tier: 3}
  - {text: "The password is {{alnum:20}}", tier: 3}
  - {text: "jdbc:oracle:thin:shop/{{alnum:20}}@//db.acme.io:1521/shop", tier: 4}
  - {text: "- name: DB_PASSWORD\n  value: {{alnum:20}}", tier: 3}
  - {text: "define('DB_PASSWORD', '{{alnum:20}}');", tier: 3}
  - {text: "**Password:** `{{alnum:20}}`", tier: 3}
  - {text: "requirepass {{alnum:24}}", tier: 3}
  - {text: "Server=db.acme.io;Uid=shop;Pwd={{{alnum:17}}7};", tier: 4}
  - {text: "token = getOAuth2TokenV2ForUser(id), in PWD=/home/ci/a1B2c3D4/0/shop", tier: 2}
  - {text: "https://b.s3.amazonaws.com/a?X-Amz-Security-Token={{alnum:400}}&X-Amz-Signature={{hex:64}}", tier: 2}
  - {text: "CACHE_KEY={{hex:32}} and partition_key={{hex:32}}", tier: 2}
  - {text: "The password is wrong, so set password = config.db.password", tier: 2}
