# Optional, for any workload kind: lets the JobManager read nodes, so that it sees a cordon or an
# autoscaler's taint before the eviction arrives.
#
#   kubectl apply -f pool/rbac/nodes.yaml
#
# List the service account of each namespace that runs Flink under `subjects`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: flink-pool-nodes
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  # On AWS, only an event tells a spot interruption from Karpenter's routine deletion of a node.
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: flink-pool-nodes
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: flink-pool-nodes
subjects:
  - kind: ServiceAccount
    name: flink
    namespace: default
