# Optional, for any workload kind: lets the JobManager tell which of the TaskManager's claims are
# Fluid datasets, and where each is declared to be.
#
#   kubectl apply -n NAMESPACE -f pool/rbac/cache.yaml
#
# To follow the zones where the cache really is, apply nodes.yaml too.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: flink-pool-cache
rules:
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get]
  - apiGroups: [data.fluid.io]
    resources:
      - datasets
      - alluxioruntimes
      - cacheruntimes
      - efcruntimes
      - jindoruntimes
      - juicefsruntimes
      - thinruntimes
      - vineyardruntimes
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: flink-pool-cache
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: flink-pool-cache
subjects:
  - kind: ServiceAccount
    name: flink
