# Rights of a JobManager with kubernetes.pool.workload=deployment.
# These are exactly the rules of the Flink Kubernetes Operator's default job Role, so a namespace
# that the operator has set up does not need this file.
#
#   kubectl apply -n NAMESPACE -f pool/rbac/deployment.yaml
#
# Then submit with -Dkubernetes.service-account=flink.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: flink
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: flink-pool-deployment
rules:
  - apiGroups: [""]
    resources: [pods, configmaps]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [apps]
    resources: [deployments, deployments/finalizers]
    verbs: [get, list, watch, create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: flink-pool-deployment
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: flink-pool-deployment
subjects:
  - kind: ServiceAccount
    name: flink
