# Generated from the schemas in crds/ by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: toolapprovals.cb4a.io
spec:
  group: cb4a.io
  scope: Namespaced
  names:
    kind: ToolApproval
    plural: toolapprovals
    singular: toolapproval
    listKind: ToolApprovalList
    shortNames:
      - ta
    categories:
      - cb4a
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Tier
          type: integer
          jsonPath: .spec.request.tier
        - name: Workload
          type: string
          jsonPath: .spec.request.origin.workload
        - name: Tool
          type: string
          jsonPath: .spec.request.tool.name
        - name: Decided By
          type: string
          jsonPath: .spec.decision.decidedBy
        - name: Destination
          type: string
          jsonPath: .spec.request.destination
          priority: 1
        - name: Waiting
          type: boolean
          jsonPath: .status.agentWaiting
          priority: 1
        - name: Expires
          type: string
          jsonPath: .spec.request.expiresAt
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      selectableFields:
        - jsonPath: .status.phase
        - jsonPath: .spec.request.tier
        - jsonPath: .spec.request.origin.workload
        - jsonPath: .spec.request.tool.name
      schema:
        openAPIV3Schema:
          description: A ToolApproval is one gated tool call and a person's decision on it.
          type: object
          x-kubernetes-validations:
            - rule: "!has(oldSelf.status) || has(self.status)"
              message: the status cannot be removed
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
              description: The request, and the decision on it.
              type: object
              required:
                - request
              x-kubernetes-validations:
                - rule: self.request == oldSelf.request
                  message: the request cannot be changed
                - rule: "!has(oldSelf.decision) || (has(self.decision) && self.decision == oldSelf.decision)"
                  message: a decision is written once
                - rule: "!has(oldSelf.approvals) || (has(self.approvals) && size(self.approvals) >= size(oldSelf.approvals) && [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19].all(i, i >= size(oldSelf.approvals) || self.approvals[i] == oldSelf.approvals[i]))"
                  message: an approval cannot be changed or removed
                - rule: "!has(oldSelf.decision) || !has(self.approvals) || (has(oldSelf.approvals) && size(self.approvals) == size(oldSelf.approvals))"
                  message: no approval can be added after the decision
                - rule: '!has(self.approvals) || self.approvals.all(one, one.verdict != "Deny" && one.argumentDigest == self.request.argumentDigest)'
                  message: each of approvals must approve request.argumentDigest; a denial is a decision
                - rule: '!has(self.decision) || self.decision.verdict == "Deny" || !has(self.request.require) || self.request.require.all(quorum, quorum.approvers <= 1 + (has(self.approvals) ? size(self.approvals) : 0))'
                  message: request.require asks for more people than have approved
                - rule: "!has(oldSelf.revoked) || !oldSelf.revoked || (has(self.revoked) && self.revoked)"
                  message: a revocation cannot be taken back
                - rule: "!has(self.decision) || self.decision.argumentDigest == self.request.argumentDigest"
                  message: decision.argumentDigest must equal request.argumentDigest
              properties:
                request:
                  description: The call that waits. Written by the operator, redacted, and immutable.
                  type: object
                  required:
                    - traceId
                    - tier
                    - tool
                    - destination
                    - argumentDigest
                    - contextDigest
                    - effects
                    - findings
                    - arguments
                    - argumentBytes
                    - redactions
                    - cut
                    - policies
                    - origin
                    - pod
                    - requestedAt
                    - expiresAt
                    - tokenTTL
                    - refusalTTL
                  properties:
                    traceId:
                      description: The trace of the call.
                      type: string
                    tier:
                      description: "The call's tier: the highest among its effects."
                      type: integer
                      enum:
                        - 1
                        - 2
                        - 3
                        - 4
                    tool:
                      description: The tool that was called.
                      type: object
                      required:
                        - protocol
                        - server
                        - name
                        - version
                      properties:
                        protocol:
                          description: How the call was made.
                          type: string
                          enum:
                            - mcp
                            - http
                            - kubernetes
                            - git
                            - model
                            - grpc
                            - websocket
                            - postgres
                        server:
                          description: The server that offers the tool.
                          type: string
                        name:
                          description: The tool's name.
                          type: string
                        version:
                          description: A hash of the tool's definition.
                          type: string
                    destination:
                      description: Where the call goes.
                      type: string
                    argumentDigest:
                      description: Binds origin, tool version, destination and arguments. A decision names it.
                      type: string
                      maxLength: 76
                      pattern: ^hmac-sha256:[0-9a-f]{64}$
                    contextDigest:
                      description: Binds all of that but the arguments, so that edited arguments can be bound too.
                      type: string
                      maxLength: 76
                      pattern: ^hmac-sha256:[0-9a-f]{64}$
                    effects:
                      description: What the call will do.
                      type: array
                      items:
                        type: object
                        required:
                          - class
                          - tier
                          - gated
                          - summary
                          - host
                          - target
                          - reversible
                          - bytes
                          - dataClasses
                          - fingerprint
                        properties:
                          class:
                            description: What kind of act it is.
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
                            description: The tier of this effect.
                            type: integer
                            enum:
                              - 1
                              - 2
                              - 3
                              - 4
                          gated:
                            description: Whether this effect is one that stops the call.
                            type: boolean
                          summary:
                            description: What will happen, for a person.
                            type: string
                          host:
                            description: Where the call goes. Empty inside the pod.
                            type: string
                          target:
                            description: What is acted on.
                            type: string
                          reversible:
                            description: Whether it can be undone.
                            type: boolean
                          bytes:
                            description: How much data leaves the pod.
                            type: integer
                          dataClasses:
                            description: The sensitive classes among that data.
                            type: array
                            items:
                              type: string
                              enum:
                                - card
                                - iban
                                - national-id
                                - phone
                                - email
                                - credential
                          fingerprint:
                            description: A keyed hash of origin, class and target, by which a refusal stands.
                            type: string
                            maxLength: 76
                            pattern: ^hmac-sha256:[0-9a-f]{64}$
                          untaught:
                            description: Set where the effect is gated because nothing says what it does.
                            type: object
                            required:
                              - kind
                              - system
                              - words
                            properties:
                              kind:
                                description: Which kind of policy entry would say what it does.
                                type: string
                                enum:
                                  - tool
                                  - program
                                  - route
                              system:
                                description: The tool's server, the program, or the host.
                                type: string
                              words:
                                description: The tool's name, the program's subcommand, or the request's method and path.
                                type: array
                                items:
                                  type: string
                    cutEffects:
                      description: "For gated effects that were left out: the ends of their fingerprints, so that a denial covers them."
                      type: array
                      items:
                        type: string
                    findings:
                      description: Why it was flagged.
                      type: array
                      items:
                        type: object
                        required:
                          - rule
                          - tier
                          - reason
                        properties:
                          rule:
                            description: The rule or detector that objected. Built-in names start with cb4a.
                            type: string
                          tier:
                            description: The tier that it asked for.
                            type: integer
                            enum:
                              - 1
                              - 2
                              - 3
                              - 4
                          reason:
                            description: What it noticed.
                            type: string
                          policy:
                            description: The policy that holds the rule, as namespace/name.
                            type: string
                    require:
                      description: Who must approve it. Any one person if absent.
                      maxItems: 100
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
                    arguments:
                      description: The validated arguments as JSON, with defaults filled in and secrets removed.
                      type: string
                    argumentBytes:
                      description: The size of the whole arguments.
                      type: integer
                    headers:
                      description: The headers that the digest binds, as JSON, with secrets removed.
                      type: string
                    credentials:
                      description: The policy's credentials that the call uses, by name.
                      type: array
                      items:
                        type: string
                    definition:
                      description: The tool's definition as JSON, where it fits. Edits are checked by it.
                      type: string
                    redactions:
                      description: What was removed because it is a secret or personal data.
                      type: array
                      items:
                        type: object
                        required:
                          - path
                          - class
                        properties:
                          path:
                            description: Where the value stood.
                            type: string
                          class:
                            description: What kind of value was removed.
                            type: string
                            enum:
                              - card
                              - iban
                              - national-id
                              - phone
                              - email
                              - credential
                    cut:
                      description: What was shortened or left out to fit the size limit.
                      type: array
                      items:
                        type: string
                    goal:
                      description: What the user asked the agent for, as the application reports it.
                      type: string
                    session:
                      description: The conversation that the call belongs to.
                      type: string
                    policies:
                      description: The policies that judged the call.
                      type: array
                      items:
                        type: object
                        required:
                          - namespace
                          - name
                          - generation
                        properties:
                          namespace:
                            description: The policy's namespace.
                            type: string
                          name:
                            description: The policy's name.
                            type: string
                          generation:
                            description: The generation that was in force.
                            type: integer
                    origin:
                      description: Who made the call. The operator derives it from the sidecar's token.
                      type: object
                      required:
                        - namespace
                        - serviceAccount
                        - workload
                      properties:
                        namespace:
                          description: The namespace of the agent's pod.
                          type: string
                        serviceAccount:
                          description: The service account that the pod runs as.
                          type: string
                        workload:
                          description: The pod's top-level owner, as Kind/name.
                          type: string
                    pod:
                      description: The pod that first made the call.
                      type: string
                    requestedAt:
                      description: When the request was made.
                      type: string
                      format: date-time
                    expiresAt:
                      description: When the request expires if nobody has decided.
                      type: string
                      format: date-time
                    tokenTTL:
                      description: How long the agent has to repeat the call once it is approved.
                      type: string
                      maxLength: 24
                      pattern: ^([0-9]{1,6}[dhms])+$
                    hold:
                      description: "Set where policy has the call wait for the decision: for how long."
                      type: string
                      maxLength: 24
                      pattern: ^([0-9]{1,6}[dhms])+$
                    refusalTTL:
                      description: How long a denial stands.
                      type: string
                      maxLength: 24
                      pattern: ^([0-9]{1,6}[dhms])+$
                    notify:
                      description: Who is told in chat, and when.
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
                    preview:
                      description: What the call will do, as it looked when the request was made. No digest binds it.
                      type: object
                      required:
                        - source
                        - takenAt
                        - parts
                        - notes
                      properties:
                        source:
                          description: What it was taken from.
                          type: string
                          enum:
                            - Message
                            - Push
                            - DryRun
                            - Plan
                        takenAt:
                          description: When it was taken. It is not taken again.
                          type: string
                          format: date-time
                        parts:
                          description: What it shows.
                          type: array
                          items:
                            type: object
                            required:
                              - label
                              - lines
                            properties:
                              label:
                                description: What the lines are.
                                type: string
                                enum:
                                  - From
                                  - To
                                  - Cc
                                  - Bcc
                                  - Subject
                                  - Text
                                  - HTML
                                  - Commits
                                  - Files
                                  - Changes
                                  - Error
                                  - Rows
                              lines:
                                description: The agent's or the server's text, redacted.
                                type: array
                                items:
                                  type: string
                              omitted:
                                description: How many more lines there are.
                                type: integer
                        notes:
                          description: What CB4A says of it, such as what it cannot show.
                          type: array
                          items:
                            type: string
                    previous:
                      description: Set when the same call was already approved and sent, so that approving it again may do it twice.
                      type: object
                      required:
                        - name
                        - result
                      properties:
                        name:
                          description: The earlier approval.
                          type: string
                        result:
                          description: How its call ended.
                          type: string
                          enum:
                            - succeeded
                            - failed
                            - unknown
                decision:
                  description: A person's answer. It can be written once.
                  type: object
                  required:
                    - verdict
                    - argumentDigest
                  properties:
                    verdict:
                      description: Approve this call once, Deny it, Edit its arguments, or Grant calls like it for a time.
                      type: string
                      enum:
                        - Approve
                        - Deny
                        - Edit
                        - Grant
                    argumentDigest:
                      description: The digest that the approver saw. It must equal spec.request.argumentDigest.
                      type: string
                      maxLength: 76
                      pattern: ^hmac-sha256:[0-9a-f]{64}$
                    message:
                      description: The reason. The agent sees a denial's. Required to unblock T4.
                      type: string
                      maxLength: 1000
                    arguments:
                      description: "For Edit: the new arguments, as a JSON object."
                      type: string
                      maxLength: 16384
                    validFor:
                      description: "For Approve and Edit: how long the agent has to make the call, in place of spec.request.tokenTTL."
                      type: string
                      maxLength: 24
                      pattern: ^([0-9]{1,6}[dhms])+$
                    scope:
                      description: "For Grant: which calls are covered. The narrowest useful scope if absent."
                      type: object
                      required:
                        - tool
                        - origin
                        - hosts
                        - targets
                        - classes
                        - dataClasses
                        - rules
                        - review
                      properties:
                        tool:
                          description: The one tool that is covered.
                          type: object
                          required:
                            - server
                            - name
                            - version
                          properties:
                            server:
                              description: The server that offers the tool.
                              type: string
                            name:
                              description: The tool's name.
                              type: string
                            version:
                              description: The hash of its definition. A changed definition voids the grant.
                              type: string
                        origin:
                          description: Who made the call. The operator derives it from the sidecar's token.
                          type: object
                          required:
                            - namespace
                            - serviceAccount
                            - workload
                          properties:
                            namespace:
                              description: The namespace of the agent's pod.
                              type: string
                            serviceAccount:
                              description: The service account that the pod runs as.
                              type: string
                            workload:
                              description: The pod's top-level owner, as Kind/name.
                              type: string
                        hosts:
                          description: The hosts that effects may go to.
                          minItems: 1
                          maxItems: 20
                          type: array
                          items:
                            type: string
                        targets:
                          description: What may be acted on. * matches any run of characters.
                          minItems: 1
                          maxItems: 20
                          type: array
                          items:
                            type: string
                        classes:
                          description: "The effect classes that are covered: the most it may do."
                          minItems: 1
                          maxItems: 7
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
                        dataClasses:
                          description: The classes of personal data that may leave.
                          maxItems: 5
                          type: array
                          items:
                            type: string
                            enum:
                              - card
                              - iban
                              - national-id
                              - phone
                              - email
                        rules:
                          description: The findings that the approver saw. Any other one asks again.
                          maxItems: 50
                          type: array
                          items:
                            type: string
                        credentials:
                          description: The credentials that a call may use. None if absent.
                          maxItems: 50
                          type: array
                          items:
                            type: string
                        where:
                          description: A CEL condition on args. A call is not covered where it is false, fails, or reads what is not shown.
                          type: string
                          minLength: 1
                          maxLength: 1000
                        review:
                          description: Whether each use joins the review queue.
                          type: boolean
                    expiresAt:
                      description: "For Grant: when it ends."
                      type: string
                      format: date-time
                    maxUses:
                      description: "For Grant: how many calls it covers. Any if absent."
                      type: integer
                      minimum: 1
                      maximum: 1000000
                    joint:
                      description: If more people must approve, admission moves this to spec.approvals. Without it, that is an error.
                      type: boolean
                    edited:
                      description: "For Edit: the new arguments, judged afresh. Stamped on admission."
                      type: object
                      required:
                        - tier
                        - effects
                        - findings
                      properties:
                        tier:
                          description: Its tier.
                          type: integer
                          enum:
                            - 1
                            - 2
                            - 3
                            - 4
                        effects:
                          description: What it will do.
                          type: array
                          items:
                            type: object
                            required:
                              - class
                              - tier
                              - gated
                              - summary
                              - host
                              - target
                              - reversible
                              - bytes
                              - dataClasses
                            properties:
                              class:
                                description: What kind of act it is.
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
                                description: The tier of this effect.
                                type: integer
                                enum:
                                  - 1
                                  - 2
                                  - 3
                                  - 4
                              gated:
                                description: Whether this effect is one that stops the call.
                                type: boolean
                              summary:
                                description: What will happen, for a person.
                                type: string
                              host:
                                description: Where the call goes. Empty inside the pod.
                                type: string
                              target:
                                description: What is acted on.
                                type: string
                              reversible:
                                description: Whether it can be undone.
                                type: boolean
                              bytes:
                                description: How much data leaves the pod.
                                type: integer
                              dataClasses:
                                description: The sensitive classes among that data.
                                type: array
                                items:
                                  type: string
                                  enum:
                                    - card
                                    - iban
                                    - national-id
                                    - phone
                                    - email
                                    - credential
                              untaught:
                                description: Set where the effect is gated because nothing says what it does.
                                type: object
                                required:
                                  - kind
                                  - system
                                  - words
                                properties:
                                  kind:
                                    description: Which kind of policy entry would say what it does.
                                    type: string
                                    enum:
                                      - tool
                                      - program
                                      - route
                                  system:
                                    description: The tool's server, the program, or the host.
                                    type: string
                                  words:
                                    description: The tool's name, the program's subcommand, or the request's method and path.
                                    type: array
                                    items:
                                      type: string
                        findings:
                          description: Why it is flagged.
                          type: array
                          items:
                            type: object
                            required:
                              - rule
                              - tier
                              - reason
                            properties:
                              rule:
                                description: The rule or detector that objected. Built-in names start with cb4a.
                                type: string
                              tier:
                                description: The tier that it asked for.
                                type: integer
                                enum:
                                  - 1
                                  - 2
                                  - 3
                                  - 4
                              reason:
                                description: What it noticed.
                                type: string
                              policy:
                                description: The policy that holds the rule, as namespace/name.
                                type: string
                        require:
                          description: Who must approve it. Any one person if absent.
                          maxItems: 100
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
                    decidedBy:
                      description: Who decided. Stamped on admission.
                      type: string
                      maxLength: 512
                    groups:
                      description: Which of the required groups they are in. Stamped on admission.
                      type: array
                      items:
                        type: string
                    decidedAt:
                      description: When. Stamped on admission.
                      type: string
                      format: date-time
                    via:
                      description: The channel of the decision. Stamped on admission.
                      type: string
                      maxLength: 100
                approvals:
                  description: "Where several people must approve: those who did before the decision. It is only appended to."
                  minItems: 1
                  maxItems: 20
                  type: array
                  items:
                    type: object
                    required:
                      - verdict
                      - argumentDigest
                    properties:
                      verdict:
                        description: Approve this call once, Deny it, Edit its arguments, or Grant calls like it for a time.
                        type: string
                        enum:
                          - Approve
                          - Deny
                          - Edit
                          - Grant
                      argumentDigest:
                        description: The digest that the approver saw. It must equal spec.request.argumentDigest.
                        type: string
                        maxLength: 76
                        pattern: ^hmac-sha256:[0-9a-f]{64}$
                      message:
                        description: The reason. The agent sees a denial's. Required to unblock T4.
                        type: string
                        maxLength: 1000
                      arguments:
                        description: "For Edit: the new arguments, as a JSON object."
                        type: string
                        maxLength: 16384
                      validFor:
                        description: "For Approve and Edit: how long the agent has to make the call, in place of spec.request.tokenTTL."
                        type: string
                        maxLength: 24
                        pattern: ^([0-9]{1,6}[dhms])+$
                      scope:
                        description: "For Grant: which calls are covered. The narrowest useful scope if absent."
                        type: object
                        required:
                          - tool
                          - origin
                          - hosts
                          - targets
                          - classes
                          - dataClasses
                          - rules
                          - review
                        properties:
                          tool:
                            description: The one tool that is covered.
                            type: object
                            required:
                              - server
                              - name
                              - version
                            properties:
                              server:
                                description: The server that offers the tool.
                                type: string
                              name:
                                description: The tool's name.
                                type: string
                              version:
                                description: The hash of its definition. A changed definition voids the grant.
                                type: string
                          origin:
                            description: Who made the call. The operator derives it from the sidecar's token.
                            type: object
                            required:
                              - namespace
                              - serviceAccount
                              - workload
                            properties:
                              namespace:
                                description: The namespace of the agent's pod.
                                type: string
                              serviceAccount:
                                description: The service account that the pod runs as.
                                type: string
                              workload:
                                description: The pod's top-level owner, as Kind/name.
                                type: string
                          hosts:
                            description: The hosts that effects may go to.
                            minItems: 1
                            maxItems: 20
                            type: array
                            items:
                              type: string
                          targets:
                            description: What may be acted on. * matches any run of characters.
                            minItems: 1
                            maxItems: 20
                            type: array
                            items:
                              type: string
                          classes:
                            description: "The effect classes that are covered: the most it may do."
                            minItems: 1
                            maxItems: 7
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
                          dataClasses:
                            description: The classes of personal data that may leave.
                            maxItems: 5
                            type: array
                            items:
                              type: string
                              enum:
                                - card
                                - iban
                                - national-id
                                - phone
                                - email
                          rules:
                            description: The findings that the approver saw. Any other one asks again.
                            maxItems: 50
                            type: array
                            items:
                              type: string
                          credentials:
                            description: The credentials that a call may use. None if absent.
                            maxItems: 50
                            type: array
                            items:
                              type: string
                          where:
                            description: A CEL condition on args. A call is not covered where it is false, fails, or reads what is not shown.
                            type: string
                            minLength: 1
                            maxLength: 1000
                          review:
                            description: Whether each use joins the review queue.
                            type: boolean
                      expiresAt:
                        description: "For Grant: when it ends."
                        type: string
                        format: date-time
                      maxUses:
                        description: "For Grant: how many calls it covers. Any if absent."
                        type: integer
                        minimum: 1
                        maximum: 1000000
                      joint:
                        description: If more people must approve, admission moves this to spec.approvals. Without it, that is an error.
                        type: boolean
                      edited:
                        description: "For Edit: the new arguments, judged afresh. Stamped on admission."
                        type: object
                        required:
                          - tier
                          - effects
                          - findings
                        properties:
                          tier:
                            description: Its tier.
                            type: integer
                            enum:
                              - 1
                              - 2
                              - 3
                              - 4
                          effects:
                            description: What it will do.
                            type: array
                            items:
                              type: object
                              required:
                                - class
                                - tier
                                - gated
                                - summary
                                - host
                                - target
                                - reversible
                                - bytes
                                - dataClasses
                              properties:
                                class:
                                  description: What kind of act it is.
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
                                  description: The tier of this effect.
                                  type: integer
                                  enum:
                                    - 1
                                    - 2
                                    - 3
                                    - 4
                                gated:
                                  description: Whether this effect is one that stops the call.
                                  type: boolean
                                summary:
                                  description: What will happen, for a person.
                                  type: string
                                host:
                                  description: Where the call goes. Empty inside the pod.
                                  type: string
                                target:
                                  description: What is acted on.
                                  type: string
                                reversible:
                                  description: Whether it can be undone.
                                  type: boolean
                                bytes:
                                  description: How much data leaves the pod.
                                  type: integer
                                dataClasses:
                                  description: The sensitive classes among that data.
                                  type: array
                                  items:
                                    type: string
                                    enum:
                                      - card
                                      - iban
                                      - national-id
                                      - phone
                                      - email
                                      - credential
                                untaught:
                                  description: Set where the effect is gated because nothing says what it does.
                                  type: object
                                  required:
                                    - kind
                                    - system
                                    - words
                                  properties:
                                    kind:
                                      description: Which kind of policy entry would say what it does.
                                      type: string
                                      enum:
                                        - tool
                                        - program
                                        - route
                                    system:
                                      description: The tool's server, the program, or the host.
                                      type: string
                                    words:
                                      description: The tool's name, the program's subcommand, or the request's method and path.
                                      type: array
                                      items:
                                        type: string
                          findings:
                            description: Why it is flagged.
                            type: array
                            items:
                              type: object
                              required:
                                - rule
                                - tier
                                - reason
                              properties:
                                rule:
                                  description: The rule or detector that objected. Built-in names start with cb4a.
                                  type: string
                                tier:
                                  description: The tier that it asked for.
                                  type: integer
                                  enum:
                                    - 1
                                    - 2
                                    - 3
                                    - 4
                                reason:
                                  description: What it noticed.
                                  type: string
                                policy:
                                  description: The policy that holds the rule, as namespace/name.
                                  type: string
                          require:
                            description: Who must approve it. Any one person if absent.
                            maxItems: 100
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
                      decidedBy:
                        description: Who decided. Stamped on admission.
                        type: string
                        maxLength: 512
                      groups:
                        description: Which of the required groups they are in. Stamped on admission.
                        type: array
                        items:
                          type: string
                      decidedAt:
                        description: When. Stamped on admission.
                        type: string
                        format: date-time
                      via:
                        description: The channel of the decision. Stamped on admission.
                        type: string
                        maxLength: 100
                revoked:
                  description: Takes back an approval or a grant, with any right to continue its call, or lifts a denial. It cannot be unset.
                  type: boolean
            status:
              description: What became of it.
              type: object
              x-kubernetes-validations:
                - rule: "!has(oldSelf.token) || (has(self.token) && self.token == oldSelf.token)"
                  message: the token is written once
              properties:
                phase:
                  description: Sums up the conditions.
                  type: string
                  enum:
                    - Pending
                    - Approved
                    - Denied
                    - Expired
                    - Consumed
                    - Revoked
                conditions:
                  description: Notified, Approved and Executed.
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
                agentWaiting:
                  description: "Until the call is made: whether its agent is waiting to make it."
                  type: boolean
                token:
                  description: Written once, before the token is minted, so that no restore or failover can mint it again.
                  type: object
                  required:
                    - epoch
                    - expiresAt
                  properties:
                    epoch:
                      description: The incarnation of the token store in which the token may exist.
                      type: string
                      maxLength: 200
                    expiresAt:
                      description: When the token runs out.
                      type: string
                      format: date-time
                notifications:
                  description: The messages that were sent to chat.
                  type: array
                  items:
                    type: object
                    required:
                      - receiver
                      - person
                    properties:
                      receiver:
                        description: The receiver, as the operator's settings name it.
                        type: string
                      person:
                        description: Who was told, as the chat service names them.
                        type: string
                      ref:
                        description: The message, as the service names it. Absent for one of a burst.
                        type: string
                      shows:
                        description: The state that the message shows.
                        type: string
                      error:
                        description: Why the last delivery failed.
                        type: string
                uses:
                  description: "For a grant: how many calls it has covered."
                  type: integer
                coveredBy:
                  description: Set where a grant has settled the request, so that nobody decides it.
                  type: object
                  required:
                    - grants
                  properties:
                    grants:
                      description: The grants, by name.
                      type: array
                      items:
                        type: string
                    usedAt:
                      description: When the call was let through under them.
                      type: string
                      format: date-time
                releases:
                  description: How many of a model's proposals it has handed to the agent.
                  type: integer
                obstacle:
                  description: Why Redis cannot be used, while a decision waits for it.
                  type: string
                continuation:
                  description: Set once the server has asked for more input.
                  type: object
                  required:
                    - state
                    - since
                  properties:
                    state:
                      description: Whether the agent has yet to continue the call, or has done so.
                      type: string
                      enum:
                        - Awaited
                        - Sent
                    since:
                      description: When that began.
                      type: string
                      format: date-time
                execution:
                  description: What the sidecar reported after it forwarded the call.
                  type: object
                  required:
                    - result
                    - pod
                    - finishedAt
                  properties:
                    result:
                      description: How the call ended. An unknown result is never retried.
                      type: string
                      enum:
                        - succeeded
                        - failed
                        - unknown
                        - unsent
                    pod:
                      description: The pod that made it.
                      type: string
                    finishedAt:
                      description: When it ended.
                      type: string
                      format: date-time
