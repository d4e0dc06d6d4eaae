# Generated from the schemas in crds/ by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: cb4apolicies.cb4a.io
spec:
  group: cb4a.io
  scope: Namespaced
  names:
    kind: Cb4aPolicy
    plural: cb4apolicies
    singular: cb4apolicy
    listKind: Cb4aPolicyList
    shortNames:
      - cb4ap
    categories:
      - cb4a
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Mode
          type: string
          jsonPath: .status.mode
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Pods
          type: integer
          jsonPath: .status.pods
        - name: Sidecars
          type: integer
          jsonPath: .status.sidecars
        - name: Owner
          type: string
          jsonPath: .status.owner
        - name: Drifted
          type: string
          jsonPath: .status.conditions[?(@.type=="Drifted")].status
        - name: Overrides
          type: string
          jsonPath: .spec.override.policyName
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: A Cb4aPolicy says how the tool calls of the pods that it selects are judged.
          type: object
          required:
            - spec
          properties:
            apiVersion:
              description: The version of this object's schema.
              type: string
            kind:
              description: The kind of this object.
              type: string
            metadata:
              type: object
            spec:
              description: Which pods the policy covers, and how their calls are judged.
              type: object
              properties:
                podSelector:
                  description: The injected pods that it covers. All of them if empty or absent.
                  type: object
                  properties:
                    matchLabels:
                      description: Labels that must all be present with these values.
                      type: object
                      additionalProperties:
                        type: string
                    matchExpressions:
                      description: Requirements that must all hold.
                      type: array
                      items:
                        type: object
                        required:
                          - key
                          - operator
                        properties:
                          key:
                            description: The label's key.
                            type: string
                          operator:
                            description: How the key relates to the values.
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                          values:
                            description: Required for In and NotIn, and absent otherwise.
                            type: array
                            items:
                              type: string
                namespaceSelector:
                  description: "Only for a cluster policy (one in the operator's namespace): the namespaces that it covers. All if absent."
                  type: object
                  properties:
                    matchLabels:
                      description: Labels that must all be present with these values.
                      type: object
                      additionalProperties:
                        type: string
                    matchExpressions:
                      description: Requirements that must all hold.
                      type: array
                      items:
                        type: object
                        required:
                          - key
                          - operator
                        properties:
                          key:
                            description: The label's key.
                            type: string
                          operator:
                            description: How the key relates to the values.
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                          values:
                            description: Required for In and NotIn, and absent otherwise.
                            type: array
                            items:
                              type: string
                mode:
                  description: Enforce (if absent) decides, Audit only records what it would decide, Off is idle.
                  type: string
                  enum:
                    - Enforce
                    - Audit
                    - "Off"
                defaultTier:
                  description: The tier of an effect whose class is unknown. 3 if absent.
                  type: integer
                  enum:
                    - 1
                    - 2
                    - 3
                    - 4
                rules:
                  description: Rules that set an effect's tier. A rule matches when all its matchers do.
                  maxItems: 1000
                  type: array
                  items:
                    type: object
                    required:
                      - name
                      - type
                      - tier
                    properties:
                      name:
                        description: Names the rule in findings and overrides. Unique in its policy.
                        type: string
                        maxLength: 100
                        pattern: ^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$
                      pattern:
                        description: An RE2 pattern over the effect's decoded text. To lower or clear, it must match the whole text.
                        type: string
                        minLength: 1
                        maxLength: 4096
                      when:
                        description: A CEL condition over origin, tool, args and effect.
                        type: string
                        minLength: 1
                        maxLength: 4096
                      reason:
                        description: Why the rule exists. Approvers and agents see it.
                        type: string
                        minLength: 1
                        maxLength: 500
                      type:
                        description: "SOFT sets a floor. HARD is a verdict: the highest match is the tier."
                        type: string
                        enum:
                          - HARD
                          - SOFT
                      tier:
                        description: 1 runs, 2 runs into review, 3 waits for a person, 4 is blocked.
                        type: integer
                        enum:
                          - 1
                          - 2
                          - 3
                          - 4
                deny:
                  description: Calls that are refused outright, without asking anyone.
                  maxItems: 1000
                  type: array
                  items:
                    type: object
                    required:
                      - name
                    properties:
                      name:
                        description: Names the rule in findings and overrides. Unique in its policy.
                        type: string
                        maxLength: 100
                        pattern: ^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$
                      pattern:
                        description: An RE2 pattern over the effect's decoded text. To lower or clear, it must match the whole text.
                        type: string
                        minLength: 1
                        maxLength: 4096
                      when:
                        description: A CEL condition over origin, tool, args and effect.
                        type: string
                        minLength: 1
                        maxLength: 4096
                      reason:
                        description: Why the rule exists. Approvers and agents see it.
                        type: string
                        minLength: 1
                        maxLength: 500
                clear:
                  description: T3 effects that may run, into the review queue. Never T4.
                  maxItems: 1000
                  type: array
                  items:
                    type: object
                    required:
                      - name
                    properties:
                      name:
                        description: Names the rule in findings and overrides. Unique in its policy.
                        type: string
                        maxLength: 100
                        pattern: ^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$
                      pattern:
                        description: An RE2 pattern over the effect's decoded text. To lower or clear, it must match the whole text.
                        type: string
                        minLength: 1
                        maxLength: 4096
                      when:
                        description: A CEL condition over origin, tool, args and effect.
                        type: string
                        minLength: 1
                        maxLength: 4096
                      reason:
                        description: Why the rule exists. Approvers and agents see it.
                        type: string
                        minLength: 1
                        maxLength: 500
                limits:
                  description: How much may be done in a period, whatever clears or grants it.
                  maxItems: 100
                  type: array
                  items:
                    type: object
                    required:
                      - name
                      - max
                      - per
                    properties:
                      name:
                        description: Names the limit in findings and overrides. Unique among its policy's rules and limits.
                        type: string
                        maxLength: 100
                        pattern: ^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$
                      when:
                        description: A CEL condition for the effects that count. All if absent.
                        type: string
                        minLength: 1
                        maxLength: 4096
                      sum:
                        description: A CEL expression to add up. Each effect counts 1 if absent.
                        type: string
                        minLength: 1
                        maxLength: 4096
                      max:
                        description: The most that one period may hold.
                        type: number
                        minimum: 0
                        maximum: 1000000000
                      per:
                        description: The sliding period, from 1s to 31d.
                        type: string
                        maxLength: 24
                        pattern: ^([0-9]{1,6}[dhms])+$
                      scope:
                        description: Whose pods share one count. Workload if absent.
                        type: string
                        enum:
                          - Workload
                          - Namespace
                      then:
                        description: Past the limit, Gate (if absent) asks a person, and Deny refuses.
                        type: string
                        enum:
                          - Gate
                          - Deny
                disable:
                  description: Built-in rules to turn off, by name.
                  type: array
                  items:
                    type: string
                    maxLength: 100
                    pattern: ^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$
                passthrough:
                  description: Destinations whose traffic is relayed unread.
                  type: array
                  items:
                    type: object
                    required:
                      - host
                    properties:
                      host:
                        description: A host name, *.suffix, IP address or CIDR range.
                        type: string
                        maxLength: 253
                        pattern: ^(\*|(\*\.)?[A-Za-z0-9_]([A-Za-z0-9_.-]*[A-Za-z0-9])?|[0-9A-Fa-f:.]+(\/[0-9]{1,3})?)$
                      port:
                        description: The TCP port. Every port if absent.
                        type: integer
                        minimum: 1
                        maximum: 65535
                endpoints:
                  description: Where MCP servers, model APIs and databases are.
                  maxItems: 1000
                  type: array
                  items:
                    type: object
                    required:
                      - host
                      - protocol
                    properties:
                      host:
                        description: A host name, *.suffix or IP address.
                        type: string
                        maxLength: 253
                        pattern: ^(\*|(\*\.)?[A-Za-z0-9_]([A-Za-z0-9_.-]*[A-Za-z0-9])?|[0-9A-Fa-f:.]+(\/[0-9]{1,3})?)$
                      port:
                        description: The TCP port. Every port if absent, but 5432 for PostgreSQL.
                        type: integer
                        minimum: 1
                        maximum: 65535
                      localPort:
                        description: "For PostgreSQL: a port on the pod's 127.0.0.1 that leads to this server, as Proxy capture needs."
                        type: integer
                        minimum: 1024
                        maximum: 65535
                      path:
                        description: Covers this path and all below it. * matches any run of characters. Every path if absent.
                        type: string
                        maxLength: 1024
                        pattern: ^\/[^\s?#;]*$
                      protocol:
                        description: What is served there. HTTP means a plain API, although its path looks like another protocol's.
                        type: string
                        enum:
                          - MCP
                          - OpenAI
                          - Anthropic
                          - Gemini
                          - Bedrock
                          - Ollama
                          - PostgreSQL
                          - HTTP
                trustedServers:
                  description: Servers whose own hints may lower a tool's class.
                  type: array
                  items:
                    type: string
                    maxLength: 253
                    pattern: ^(\*|(\*\.)?[A-Za-z0-9_]([A-Za-z0-9_.-]*[A-Za-z0-9])?|[0-9A-Fa-f:.]+(\/[0-9]{1,3})?)$
                tools:
                  description: What particular tools do.
                  maxItems: 1000
                  type: array
                  items:
                    type: object
                    required:
                      - name
                    properties:
                      name:
                        description: The tool's name. * matches any run of characters.
                        type: string
                        minLength: 1
                        maxLength: 256
                      server:
                        description: The host that serves it. Any server if absent.
                        type: string
                        maxLength: 253
                        pattern: ^(\*|(\*\.)?[A-Za-z0-9_]([A-Za-z0-9_.-]*[A-Za-z0-9])?|[0-9A-Fa-f:.]+(\/[0-9]{1,3})?)$
                      class:
                        description: The tool's effect class, in place of the derived one.
                        type: string
                        enum:
                          - read
                          - write
                          - send
                          - spend
                          - destroy
                          - privilege
                          - unknown
                      arguments:
                        description: Which arguments play which part.
                        type: object
                        properties:
                          command:
                            description: The argument that holds a shell command.
                            type: string
                          query:
                            description: The argument that holds SQL.
                            type: string
                          path:
                            description: The argument that holds a file's path.
                            type: string
                          recipient:
                            description: The argument that names who receives something.
                            type: string
                packs:
                  description: What programs, routes and SQL functions do.
                  maxItems: 100
                  type: array
                  items:
                    type: object
                    required:
                      - name
                    properties:
                      name:
                        description: Names the pack where a decision is explained. Unique in its policy.
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                      programs:
                        description: What shell commands do.
                        maxItems: 1000
                        type: array
                        items:
                          type: object
                          required:
                            - name
                          properties:
                            name:
                              description: The program's name, or several with spaces between them.
                              type: string
                              maxLength: 8192
                              pattern: \S
                            like:
                              description: A known program whose commands, options and parser it shares.
                              type: string
                              maxLength: 100
                            options:
                              description: Its options that take a value, with spaces between them.
                              type: string
                              maxLength: 8192
                              pattern: \S
                            inert:
                              description: Its options with which it changes nothing, such as --help and --dry-run.
                              type: string
                              maxLength: 8192
                              pattern: \S
                            overHttp:
                              description: It acts over HTTP, so a model's proposal of it is gated on the wire.
                              type: boolean
                            class:
                              description: What it does where no command matches. If absent, its verbs decide.
                              type: string
                              enum:
                                - read
                                - write
                                - send
                                - spend
                                - destroy
                                - privilege
                                - unknown
                                - secret
                                - infrastructure
                                - code
                                - show
                                - edit
                                - discard
                                - publish
                                - machine
                                - halt
                                - format
                                - run
                                - tool
                                - task
                                - shell
                                - script
                                - sql
                                - remote
                            commands:
                              description: What it does, by a pattern over its arguments. The pattern with the most terms decides.
                              type: object
                              additionalProperties:
                                type: string
                                enum:
                                  - read
                                  - write
                                  - send
                                  - spend
                                  - destroy
                                  - privilege
                                  - unknown
                                  - secret
                                  - infrastructure
                                  - code
                                  - show
                                  - edit
                                  - discard
                                  - publish
                                  - machine
                                  - halt
                                  - format
                                  - run
                                  - tool
                                  - task
                                  - shell
                                  - script
                                  - sql
                                  - remote
                      routes:
                        description: What HTTP requests do.
                        maxItems: 1000
                        type: array
                        items:
                          type: object
                          required:
                            - host
                            - path
                            - class
                          properties:
                            host:
                              description: A host name, or several with spaces between them. * matches any run of characters.
                              type: string
                              maxLength: 8192
                              pattern: \S
                            method:
                              description: The HTTP method, or several with | between them. Any if absent.
                              type: string
                              maxLength: 100
                              pattern: ^[A-Z]+(\|[A-Z]+)*$
                            path:
                              description: The whole path, or several. * matches within a segment, ** any segments, and | parts choices.
                              type: string
                              maxLength: 8192
                              pattern: ^\/\S*(\s+\/\S*)*\s*$
                            calls:
                              description: The JSON-RPC methods that it is about. * is a wildcard. Any request if absent.
                              type: string
                              maxLength: 8192
                              pattern: \S
                            statements:
                              description: The fields that hold SQL, or `body`. Where one is given, its SQL decides.
                              type: string
                              maxLength: 8192
                              pattern: \S
                            class:
                              description: What such a request does.
                              type: string
                              enum:
                                - read
                                - write
                                - send
                                - spend
                                - destroy
                                - privilege
                                - unknown
                                - secret
                                - infrastructure
                            operation:
                              description: Names it in summaries, and as effect.http.operation.
                              type: string
                              minLength: 1
                              maxLength: 100
                      actions:
                        description: What AWS actions do.
                        maxItems: 1000
                        type: array
                        items:
                          type: object
                          required:
                            - name
                            - class
                          properties:
                            name:
                              description: An AWS action, as s3:PutObject, or several with spaces between them. * is a wildcard.
                              type: string
                              maxLength: 8192
                              pattern: \S
                            class:
                              description: What it does.
                              type: string
                              enum:
                                - read
                                - write
                                - send
                                - spend
                                - destroy
                                - privilege
                                - unknown
                                - secret
                                - infrastructure
                      functions:
                        description: What SQL functions do.
                        maxItems: 1000
                        type: array
                        items:
                          type: object
                          required:
                            - name
                            - class
                          properties:
                            name:
                              description: The SQL function's name, or several with spaces between them. * is a wildcard.
                              type: string
                              maxLength: 8192
                              pattern: \S
                            class:
                              description: What calling it does.
                              type: string
                              enum:
                                - read
                                - write
                                - send
                                - spend
                                - destroy
                                - privilege
                                - unknown
                                - secret
                                - infrastructure
                      credentials:
                        description: What credentials look like.
                        maxItems: 1000
                        type: array
                        items:
                          type: object
                          required:
                            - name
                            - shape
                          properties:
                            name:
                              description: What a finding calls it, such as Acme deploy key.
                              type: string
                              minLength: 1
                              maxLength: 63
                            shape:
                              description: Fixed text and runs, as in acme_{{alnum:32-40}}. Several shapes have spaces between them.
                              type: string
                              maxLength: 8192
                              pattern: \S
                            hosts:
                              description: The domains that it logs in to, with their subdomains. Any if absent.
                              type: string
                              maxLength: 8192
                              pattern: \S
                            selfHosted:
                              description: It may log in to other hosts too, once a person has agreed.
                              type: boolean
                            confidence:
                              description: A certain one (if absent) is blocked, a likely one is gated where it leaves, and a public one passes.
                              type: string
                              enum:
                                - certain
                                - likely
                                - public
                            publicNear:
                              description: It is public in a web page, and near any of these words.
                              type: string
                              maxLength: 8192
                              pattern: \S
                            secretNear:
                              description: It is never public just after any of these words.
                              type: string
                              maxLength: 8192
                              pattern: \S
                      cases:
                        description: Examples, which `kubectl cb4a check --policy` verifies. They are never run.
                        maxItems: 1000
                        type: array
                        items:
                          type: object
                          required:
                            - tier
                          properties:
                            command:
                              description: A shell command.
                              type: string
                              maxLength: 4096
                            request:
                              description: An HTTP request, as METHOD URL.
                              type: string
                              maxLength: 4096
                            body:
                              description: That request's body.
                              type: string
                              maxLength: 4096
                            sql:
                              description: A SQL statement.
                              type: string
                              maxLength: 4096
                            text:
                              description: A text that is saved in a ticket outside the cluster.
                              type: string
                              maxLength: 4096
                            result:
                              description: What the call returns. Alone, it is a file's content.
                              type: string
                              maxLength: 4096
                            tier:
                              description: The tier that it must get.
                              type: integer
                              enum:
                                - 1
                                - 2
                                - 3
                                - 4
                credentials:
                  description: Secrets that the sidecar adds, and the agent never holds.
                  maxItems: 100
                  type: array
                  items:
                    type: object
                    required:
                      - name
                      - hosts
                    properties:
                      name:
                        description: The agent holds the placeholder cb4a-placeholder-NAME.
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                      hosts:
                        description: The only hosts that get the secret.
                        minItems: 1
                        maxItems: 100
                        type: array
                        items:
                          type: string
                          maxLength: 253
                          pattern: ^(\*|(\*\.)?[A-Za-z0-9_]([A-Za-z0-9_.-]*[A-Za-z0-9])?|[0-9A-Fa-f:.]+(\/[0-9]{1,3})?)$
                      env:
                        description: A variable that the agent's containers get, holding the placeholder.
                        type: string
                        maxLength: 253
                        pattern: ^[A-Za-z_]\w*$
                      plaintext:
                        description: Also send it over a connection with no TLS.
                        type: boolean
                      header:
                        description: A header in which it is swapped too, where the name does not show that it is for authentication.
                        type: string
                        maxLength: 100
                        pattern: ^[\w-]+$
                      queryParameter:
                        description: A query parameter in which it is swapped too.
                        type: string
                        minLength: 1
                        maxLength: 100
                      token:
                        description: A fixed token or API key.
                        type: object
                        required:
                          - secretName
                          - key
                        properties:
                          secretName:
                            description: A Secret in the policy's own namespace.
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                          key:
                            description: The Secret's key that holds the token.
                            type: string
                            maxLength: 253
                            pattern: ^[\w.-]+$
                      oauth2:
                        description: An access token that the operator gets and renews.
                        type: object
                        required:
                          - tokenUrl
                          - secretName
                        properties:
                          tokenUrl:
                            description: Where the operator gets access tokens.
                            type: string
                            maxLength: 2048
                          secretName:
                            description: A Secret in the policy's own namespace.
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                          clientIdKey:
                            description: The Secret's key that holds the client's id. client_id if absent.
                            type: string
                            maxLength: 253
                            pattern: ^[\w.-]+$
                          clientSecretKey:
                            description: The Secret's key that holds the client's secret. client_secret if absent.
                            type: string
                            maxLength: 253
                            pattern: ^[\w.-]+$
                          refreshTokenKey:
                            description: The Secret's key that holds a refresh token. If absent, the grant is client_credentials.
                            type: string
                            maxLength: 253
                            pattern: ^[\w.-]+$
                          clientAuthentication:
                            description: "How the client's secret is sent: in the Body (if absent), or as Basic authentication."
                            type: string
                            enum:
                              - Body
                              - Basic
                          scopes:
                            description: The scopes to ask for.
                            maxItems: 50
                            type: array
                            items:
                              type: string
                              maxLength: 500
                      aws:
                        description: A key with which requests are signed again.
                        type: object
                        required:
                          - secretName
                        properties:
                          secretName:
                            description: A Secret in the policy's own namespace.
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                          accessKeyIdKey:
                            description: The Secret's key that holds the access key's id. AWS_ACCESS_KEY_ID if absent.
                            type: string
                            maxLength: 253
                            pattern: ^[\w.-]+$
                          secretAccessKeyKey:
                            description: The Secret's key that holds the secret key. AWS_SECRET_ACCESS_KEY if absent.
                            type: string
                            maxLength: 253
                            pattern: ^[\w.-]+$
                          sessionTokenKey:
                            description: The Secret's key that holds a session token. AWS_SESSION_TOKEN, if the Secret has it.
                            type: string
                            maxLength: 253
                            pattern: ^[\w.-]+$
                      postgres:
                        description: A PostgreSQL password.
                        type: object
                        required:
                          - secretName
                          - key
                        properties:
                          secretName:
                            description: A Secret in the policy's own namespace.
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                          key:
                            description: The Secret's key that holds the password.
                            type: string
                            maxLength: 253
                            pattern: ^[\w.-]+$
                personalData:
                  description: Where personal data may go.
                  type: object
                  properties:
                    tier:
                      description: The floor for personal data that leaves for any other destination. 3 if absent.
                      type: integer
                      enum:
                        - 1
                        - 2
                        - 3
                        - 4
                    allow:
                      description: Which classes may go to which destinations.
                      type: array
                      items:
                        type: object
                        required:
                          - classes
                          - hosts
                        properties:
                          classes:
                            description: The classes of personal data.
                            minItems: 1
                            type: array
                            items:
                              type: string
                              enum:
                                - card
                                - iban
                                - national-id
                                - phone
                                - email
                          hosts:
                            description: Where they may go.
                            minItems: 1
                            type: array
                            items:
                              type: string
                              maxLength: 253
                              pattern: ^(\*|(\*\.)?[A-Za-z0-9_]([A-Za-z0-9_.-]*[A-Za-z0-9])?|[0-9A-Fa-f:.]+(\/[0-9]{1,3})?)$
                role:
                  description: What the workload is for. Calls outside it are raised.
                  type: object
                  properties:
                    description:
                      description: The workload's job, in words, for the semantic model.
                      type: string
                      maxLength: 1000
                    tools:
                      description: The tools it may use; * is a wildcard. Any if absent.
                      type: array
                      items:
                        type: string
                    hosts:
                      description: The hosts it may reach. Any if absent.
                      type: array
                      items:
                        type: string
                        maxLength: 253
                        pattern: ^(\*|(\*\.)?[A-Za-z0-9_]([A-Za-z0-9_.-]*[A-Za-z0-9])?|[0-9A-Fa-f:.]+(\/[0-9]{1,3})?)$
                    classes:
                      description: The effect classes it may have. Any if absent.
                      type: array
                      items:
                        type: string
                        enum:
                          - read
                          - write
                          - send
                          - spend
                          - destroy
                          - privilege
                          - unknown
                    tier:
                      description: The floor for a call outside the role. 3 if absent.
                      type: integer
                      enum:
                        - 1
                        - 2
                        - 3
                        - 4
                semantic:
                  description: How the semantic model's answers are used, if the operator has a model.
                  type: object
                  properties:
                    wait:
                      description: Hold a T2 call until the model has answered. By default it runs at once.
                      type: boolean
                    settleUnknown:
                      description: Let the model place an effect of unknown class at T2.
                      type: boolean
                results:
                  description: What happens to a result that holds a credential.
                  type: object
                  properties:
                    credentials:
                      description: Withhold (if absent) the result, or mask them.
                      type: string
                      enum:
                        - Withhold
                        - Mask
                approval:
                  description: Timing and routing of requests for approval.
                  type: object
                  properties:
                    window:
                      description: How long a request waits for a person. 30m if absent.
                      type: string
                      maxLength: 24
                      pattern: ^([0-9]{1,6}[dhms])+$
                    tokenTTL:
                      description: How long the agent has to repeat an approved call. 5m if absent.
                      type: string
                      maxLength: 24
                      pattern: ^([0-9]{1,6}[dhms])+$
                    refusalTTL:
                      description: How long a denial stands. 1h if absent.
                      type: string
                      maxLength: 24
                      pattern: ^([0-9]{1,6}[dhms])+$
                    hold:
                      description: How long a call waits for the decision, within the window. No wait if absent.
                      type: string
                      maxLength: 24
                      pattern: ^([0-9]{1,6}[dhms])+$
                    notify:
                      description: Who is told in chat, and when.
                      maxItems: 10
                      type: array
                      items:
                        type: object
                        required:
                          - receiver
                        properties:
                          receiver:
                            description: A receiver named in the operator's settings.
                            type: string
                            minLength: 1
                            maxLength: 63
                          after:
                            description: Escalate to this receiver if nobody has answered by then. At once if absent.
                            type: string
                            maxLength: 24
                            pattern: ^([0-9]{1,6}[dhms])+$
                    require:
                      description: Who must approve. Every entry that applies must be met.
                      maxItems: 50
                      type: array
                      items:
                        type: object
                        required:
                          - approvers
                        properties:
                          approvers:
                            description: How many different people must approve.
                            type: integer
                            minimum: 1
                            maximum: 5
                          groups:
                            description: Each of them must be in one of these Kubernetes groups. Anyone who may approve if absent.
                            minItems: 1
                            maxItems: 10
                            type: array
                            items:
                              type: string
                              minLength: 1
                              maxLength: 253
                          when:
                            description: A CEL condition on a T3 or T4 effect. It also applies if it fails, or is absent.
                            type: string
                            minLength: 1
                            maxLength: 4096
                override:
                  description: Makes this object a temporary override. It is then the whole spec.
                  type: object
                  required:
                    - policyName
                    - reason
                    - expiresAt
                  properties:
                    policyName:
                      description: The policy to change, in the same namespace.
                      type: string
                      minLength: 1
                    mode:
                      description: The mode that replaces the policy's own.
                      type: string
                      enum:
                        - Enforce
                        - Audit
                        - "Off"
                    suspendRules:
                      description: Names of the policy's rules and limits, or of built-in rules, to suspend.
                      type: array
                      items:
                        type: string
                        maxLength: 100
                        pattern: ^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$
                    reason:
                      description: Why the override is needed.
                      type: string
                      minLength: 1
                      maxLength: 500
                    expiresAt:
                      description: When the override ends.
                      type: string
                      format: date-time
            status:
              description: What the operator has observed.
              type: object
              properties:
                observedGeneration:
                  description: The generation that this status describes.
                  type: integer
                conditions:
                  description: Ready, AsWritten, CredentialsReady, Drifted and Overridden.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        description: The aspect that this condition reports.
                        type: string
                      status:
                        description: Whether it holds.
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        description: Why, as one CamelCase word.
                        type: string
                      message:
                        description: Why, as a sentence.
                        type: string
                      lastTransitionTime:
                        description: When the status last changed.
                        type: string
                        format: date-time
                      observedGeneration:
                        description: The generation that this condition was worked out from.
                        type: integer
                owner:
                  description: The GitOps application that manages the policy.
                  type: string
                mode:
                  description: The mode in force, after overrides.
                  type: string
                  enum:
                    - Enforce
                    - Audit
                    - "Off"
                pods:
                  description: How many injected pods it selects.
                  type: integer
                sidecars:
                  description: How many of their sidecars run this generation.
                  type: integer
                drift:
                  description: The latest manual change to a policy that git manages.
                  type: object
                  required:
                    - changes
                    - since
                  properties:
                    changes:
                      description: What was changed. Empty if the policy was deleted, or if the operator did not see it.
                      type: array
                      items:
                        type: object
                        required:
                          - path
                        properties:
                          path:
                            description: The field, from the spec down.
                            type: array
                            items:
                              type: string
                          from:
                            description: What git had there, as JSON. Absent if it had nothing.
                            type: string
                          to:
                            description: What was put there, as JSON. Absent if it was removed.
                            type: string
                    deleted:
                      description: Whether the policy was deleted.
                      type: boolean
                    by:
                      description: Who changed it, where that is known.
                      type: string
                    since:
                      description: When the change was noticed.
                      type: string
                      format: date-time
                    revertedAt:
                      description: When git undid it.
                      type: string
                      format: date-time
                syncedAt:
                  description: When the GitOps controller last wrote the policy.
                  type: string
                  format: date-time
                inForce:
                  description: The last valid generation. It stays in force while a later one has a mistake.
                  type: object
                  required:
                    - generation
                    - spec
                  properties:
                    generation:
                      description: Its generation.
                      type: integer
                    spec:
                      description: Its spec, as JSON.
                      type: string
