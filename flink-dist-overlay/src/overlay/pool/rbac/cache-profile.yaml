# Only for kubernetes.pool.cache.profile: lets the JobManager read the profile of Fluid's webhook.
#
#   kubectl apply -n fluid-system -f pool/rbac/cache-profile.yaml
#
# List the service account of each namespace that runs Flink under `subjects`.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: flink-pool-cache-profile
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [webhook-plugins]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: flink-pool-cache-profile
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: flink-pool-cache-profile
subjects:
  - kind: ServiceAccount
    name: flink
    namespace: default
