# Where AWS's access level is not what matters. Every other action goes by its level.
name: aws-actions
actions:
  # Whatever their level, these hand out credentials, or a link that signs its holder in.
  - class: secret
    name: >-
      *:Get*Credentials *:Get*CredentialsFor* *:Get*CredentialsWith* *:Get*Token *:Get*TokenFor* *:GetTokensFrom*
      *:Get*Password *:Get*ApiKey *:Get*ApiKeys *:Get*LoginUrl *:Get*EmbedUrl *:Get*PresignedURL *:*GetSecretValue
      *:*GetStreamKey *:Decrypt *:GetPasswordData acm:ExportCertificate appsync:ListApiKeys cloud9:CreateEnvironmentToken
      codeguru-reviewer:CreateConnectionToken cognito-idp:DescribeUserPoolClient cognito-idp:DescribeIdentityProvider
      events:RetrieveConnectionCredentials gamelift:GetComputeAccess gamelift:GetInstanceAccess
      gamelift:RequestUploadCredentials kinesisanalytics:CreateApplicationPresignedUrl lightsail:DownloadDefaultKeyPair
      lightsail:GetInstanceAccessDetails logs:Unmask quicksight:GetAuthCode route53domains:RetrieveDomainAuthCode
      signin:CreateOAuth2Token snowball:GetJobUnlockCode states:RevealSecrets storagegateway:DescribeChapCredentials
      eks-auth:AssumeRoleForPodIdentity
  # How an SDK turns the pod's own identity into credentials, and reads that only look like the ones above.
  - class: read
    name: >-
      sts:AssumeRoleWithWebIdentity secretsmanager:GetRandomPassword waf:GetChangeToken waf-regional:GetChangeToken
      bedrock:RetrieveAndGenerate
  # AWS calls these reads, but they act, or run something that may.
  - class: infrastructure
    name: >-
      bedrock:InvokeAgent bedrock:InvokeFlow bedrock:InvokeInlineAgent bedrock:InvokeTool cloudshell:ApproveCommand
      config:DeliverConfigSnapshot securityhub:SendFindingEvents securityhub:SendInsightEvents ssm:ExecuteAPI
      ssm:PutConfigurePackageResult
  - class: privilege
    name: >-
      iam:Add* iam:Attach* iam:Change* iam:Create* iam:Deactivate* iam:Delete* iam:Detach* iam:Enable* iam:Put*
      iam:Remove* iam:Reset* iam:Set* iam:Update* iam:Upload* sts:Assume* sso:Attach* sso:Create* sso:Delete* sso:Put*
      organizations:Attach* organizations:Create* organizations:Detach* organizations:Invite* organizations:Leave*
routes:
  # The services that name no action on the wire.
  - {host: "portal.sso.*.amazonaws.com portal.sso.*.api.aws", path: /federation/credentials, class: secret}
  - {host: "apigateway.*.amazonaws.com", method: GET, path: "/apikeys/**?includeValue*", class: secret}
  - {host: "appsync.*.amazonaws.com", method: GET, path: /v1/apis/*/apikeys, class: secret}
  - {host: "codeartifact.*.amazonaws.com", path: /v1/authorization-token, class: secret}
  - {host: "connect.*.amazonaws.com", path: /user/federate/*, class: secret}
  - {host: "datazone.*.amazonaws.com datazone.*.api.aws emr-containers.*.amazonaws.com", path: /**/credentials, class: secret}
  - {host: "oidc.*.amazonaws.com", method: POST, path: /client/register, class: write, operation: client registration}
  - {host: "oidc.*.amazonaws.com", method: POST, path: /device_authorization, class: read, operation: token exchange}
  - {host: "bedrock-agent-runtime.*.amazonaws.com", method: POST, path: /knowledgebases/*/retrieve /rerank /retrieveAndGenerate*, class: read}
cases:
  - {request: POST https://redshift.us-east-1.amazonaws.com/, body: Action=GetClusterCredentials, tier: 3}
  - {request: POST https://redshift.us-east-1.amazonaws.com/, body: Action=DescribeClusters, tier: 1}
  - {request: POST https://lakeformation.us-east-1.amazonaws.com/GetTemporaryGlueTableCredentials, body: "{}", tier: 3}
  - {request: GET https://portal.sso.us-east-1.amazonaws.com/federation/credentials?role_name=a, tier: 3}
  - {request: GET https://apigateway.us-east-1.amazonaws.com/apikeys?includeValues=true, tier: 3}
  - {request: GET https://apigateway.us-east-1.amazonaws.com/apikeys, tier: 1}
  - {request: POST https://iam.amazonaws.com/, body: Action=SimulatePrincipalPolicy, tier: 1}
  - {request: POST https://iam.amazonaws.com/, body: Action=GetCredentialReport, tier: 1}
  - {request: POST https://cloudformation.us-east-1.amazonaws.com/, body: Action=ValidateTemplate, tier: 1}
  - {request: POST https://sts-fips.us-east-1.amazonaws.com/, body: Action=AssumeRoleWithWebIdentity, tier: 1}
  - {request: POST https://sts.us-east-1.api.aws/, body: Action=AssumeRoleWithWebIdentity, tier: 1}
  - {request: POST https://vpce-1-a.sts.us-east-1.vpce.amazonaws.com/, body: Action=AssumeRoleWithWebIdentity, tier: 1}
  - {request: POST https://sts-fips.us-east-1.api.aws/, body: Action=AssumeRole, tier: 3}
