apiVersion: v2
name: cb4a
description: Content-based four-tier authorization for the tool calls of AI agents
type: application
version: 0.1.0
appVersion: 0.1.0
# ValidatingAdmissionPolicy and selectable fields.
kubeVersion: ">=1.31.0-0"
