# The archive. To use a managed PostgreSQL, leave postgres.yaml out and change the URL in nodes.yaml.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - postgres.yaml
patches:
  - path: nodes.yaml
