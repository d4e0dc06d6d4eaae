apiVersion: skaffold/v4beta11
kind: Config
metadata:
  name: cb4a
build:
  # The tag is a digest of the sources, so a node can never run a cached image of other code.
  tagPolicy:
    inputDigest: {}
  artifacts:
    - image: cb4a
      docker:
        dockerfile: Dockerfile
deploy:
  helm:
    releases:
      - name: cb4a
        chartPath: charts/cb4a
        namespace: cb4a-system
        createNamespace: true
        wait: true
        # The sidecar's image is in the operator's settings, where skaffold would not find it by itself.
        setValueTemplates:
          image.repository: "{{.IMAGE_REPO_cb4a}}"
          image.tag: "{{.IMAGE_TAG_cb4a}}"
