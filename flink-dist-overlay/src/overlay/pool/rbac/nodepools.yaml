# Needed for kubernetes.pool.node-pool-selector or a tweak's pool-selector: lets the JobManager read
# OpenYurt's NodePool objects. Pools that are named in kubernetes.pool.node-pools do not need it.
#
#   kubectl apply -f pool/rbac/nodepools.yaml
#
# List the service account of each namespace that runs Flink under `subjects`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: flink-pool-nodepools
rules:
  - apiGroups: [apps.openyurt.io]
    resources: [nodepools]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: flink-pool-nodepools
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: flink-pool-nodepools
subjects:
  - kind: ServiceAccount
    name: flink
    namespace: default
