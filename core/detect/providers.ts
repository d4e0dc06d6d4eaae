/** A kind of credential that can be told by its shape alone. */
export interface TokenFormat {
  label: string;
  /** The public text that the token starts with. Scanning looks for nothing else until it meets one. */
  prefixes: string[];
  /** What follows the prefix. Every repetition is bounded, so a failed attempt costs a constant. */
  body: RegExp;
  /** The domains of the service that issues it. Absent where anyone may issue one. */
  domains?: string[];
  /** Whether the product also runs under its customers' own names. */
  selfHosted?: boolean;
}

const words = (text: string): string[] => text.split(" ");

function hosted(label: string, prefixes: string, body: RegExp, domains: string): TokenFormat {
  return { label, prefixes: words(prefixes), body, domains: words(domains) };
}

const selfHosted = (...format: Parameters<typeof hosted>): TokenFormat => ({ ...hosted(...format), selfHosted: true });

const GITHUB = "github.com githubusercontent.com githubcopilot.com github.ai ghcr.io ghe.com";
const GOOGLE = "googleapis.com google.com gcr.io pkg.dev run.app cloudfunctions.net";

export const TOKEN_FORMATS: TokenFormat[] = [
  // A key id that is followed by a date is the public scope of a signature, as in every presigned URL.
  hosted("AWS access key", "AKIA ASIA", /[A-Z0-9]{16}(?![A-Za-z0-9]|(?:\\?\/|%2F|%252F)\d{8})/, "amazonaws.com"),
  hosted("Amazon Bedrock key", "ABSK", /[A-Za-z0-9+/]{100,300}={0,2}/, "amazonaws.com api.aws"),
  hosted("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", /[A-Za-z0-9]{30,255}/, GITHUB),
  hosted("GitHub token", "github_pat_", /\w{50,255}/, GITHUB),
  selfHosted("GitLab token", "glpat- gldt- glrt- glptt- gloas- glcbt-", /[\w-]{20}[\w.-]{0,300}/, "gitlab.com"),
  hosted("Anthropic key", "sk-ant-", /[\w-]{32,255}/, "anthropic.com"),
  hosted("OpenAI key", "sk-proj- sk-svcacct- sk-admin-", /[\w-]{32,255}/, "openai.com"),
  hosted("OpenRouter key", "sk-or-v1-", /[0-9a-f]{64}/, "openrouter.ai"),
  { label: "model provider's key", prefixes: ["sk-"], body: /[A-Za-z0-9]{32,128}/ },
  hosted("Groq key", "gsk_", /[A-Za-z0-9]{48,64}/, "groq.com"),
  hosted("xAI key", "xai-", /[A-Za-z0-9]{70,100}/, "x.ai"),
  hosted("Perplexity key", "pplx-", /[A-Za-z0-9]{48,64}/, "perplexity.ai"),
  hosted("Replicate token", "r8_", /[A-Za-z0-9]{37}\b/, "replicate.com"),
  hosted("Hugging Face token", "hf_", /[A-Za-z0-9]{34,40}\b/, "huggingface.co hf.co hf.space huggingface.cloud"),
  hosted("Google API key", "AIza", /[\w-]{35}/, GOOGLE),
  hosted("Google access token", "ya29.", /[\w.-]{40,2048}/, GOOGLE),
  hosted("Google client secret", "GOCSPX-", /[\w-]{28}/, GOOGLE),
  hosted("Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-", /\d[A-Za-z0-9-]{20,255}/, "slack.com"),
  hosted("Slack webhook", "hooks.slack.com/services/", /T\w{6,14}\/B\w{6,14}\/\w{20,32}/, "slack.com"),
  hosted("Discord webhook", "discord.com/api/webhooks/", /\d{17,20}\/[\w-]{60,80}/, "discord.com"),
  hosted("Stripe key", "sk_live_ rk_live_", /[A-Za-z0-9]{20,255}/, "stripe.com"),
  { label: "webhook signing secret", prefixes: ["whsec_"], body: /[A-Za-z0-9+/]{32,128}/ },
  hosted("Square token", "sq0atp- sq0csp-", /[\w-]{22,64}/, "squareup.com"),
  hosted("Shopify token", "shpat_ shpca_ shppa_ shpss_", /[0-9a-fA-F]{32}/, "myshopify.com shopify.com"),
  hosted("SendGrid key", "SG.", /[\w-]{20,24}\.[\w-]{39,50}/, "sendgrid.com sendgrid.net"),
  hosted("npm token", "npm_", /[A-Za-z0-9]{36}\b/, "npmjs.org npmjs.com yarnpkg.com"),
  hosted("PyPI token", "pypi-AgE", /[\w-]{50,1024}/, "pypi.org"),
  hosted("RubyGems key", "rubygems_", /[0-9a-f]{48}/, "rubygems.org"),
  hosted("Docker Hub token", "dckr_pat_ dckr_oat_", /[\w-]{27,64}/, "docker.io docker.com"),
  hosted("DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", /[0-9a-f]{64}/, "digitalocean.com"),
  hosted("Databricks token", "dapi", /[0-9a-f]{32}\b/, "databricks.com azuredatabricks.net"),
  hosted("Supabase key", "sbp_ sb_secret_", /[\w-]{31,64}/, "supabase.com supabase.co"),
  hosted("Linear key", "lin_api_", /[A-Za-z0-9]{40}/, "linear.app"),
  hosted("Notion token", "ntn_", /[A-Za-z0-9]{40,50}/, "notion.com"),
  hosted("Atlassian token", "ATATT3", /[\w=-]{100,300}/, "atlassian.net atlassian.com bitbucket.org"),
  hosted("Figma token", "figd_", /[\w-]{40,64}/, "figma.com"),
  hosted("Postman key", "PMAK-", /[0-9a-f]{24}-[0-9a-f]{34}/, "postman.com getpostman.com"),
  hosted("Pulumi token", "pul-", /[0-9a-f]{40}/, "pulumi.com"),
  hosted("Doppler token", "dp.pt. dp.st. dp.sa.", /[\w.-]{40,100}/, "doppler.com"),
  hosted("Tailscale key", "tskey-", /[a-z]{3,8}-\w{8,24}-\w{20,64}/, "tailscale.com"),
  hosted("1Password token", "ops_eyJ", /[\w+/=-]{100,2048}/, "1password.com"),
  selfHosted("Vault token", "hvs. hvb. hvr.", /[\w-]{24,512}/, "hashicorp.cloud"),
  selfHosted("Grafana token", "glsa_ glc_", /[\w+/=]{32,400}/, "grafana.net grafana.com"),
  selfHosted("Sentry token", "sntrys_ sntryu_", /[\w+/=]{60,400}/, "sentry.io"),
  { label: "private key", prefixes: ["AGE-SECRET-KEY-1"], body: /[A-Z0-9]{58}/, domains: [] },
  { label: "JSON web token", prefixes: ["eyJ"], body: /[\w-]{10,4096}\.eyJ[\w-]{6,8192}\.[\w-]{20,1400}/ },
];
