# Rights of a JobManager with kubernetes.pool.workload=replicaset.
# There is no right to create pods: the controller creates them.
#
#   kubectl apply -n NAMESPACE -f pool/rbac/replicaset.yaml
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
  name: flink-pool-replicaset
rules:
  # Admit a parked pod with a patch, and release a TaskManager with a delete.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [get, list, watch, create, patch, delete]
  # Find the JobManager's Deployment, and delete it when the application ends.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, delete]
  # Make that Deployment and its ReplicaSet the workloads' owners, with blockOwnerDeletion.
  - apiGroups: [apps]
    resources: [deployments/finalizers, replicasets/finalizers]
    verbs: [update]
  # Optional: hold no pod for a standby that cannot mount a claim of theirs.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get]
  # Flink's Kubernetes high availability.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, update, patch, delete]
  # Optional: shows the driver's reports in `kubectl describe`.
  - apiGroups: [""]
    resources: [events]
    verbs: [list, create, patch]
  # Only for kubernetes.hostnetwork.enabled=true: point the services at the JobManager's ports.
  - apiGroups: [""]
    resources: [services]
    verbs: [get, update, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: flink-pool-replicaset
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: flink-pool-replicaset
subjects:
  - kind: ServiceAccount
    name: flink
