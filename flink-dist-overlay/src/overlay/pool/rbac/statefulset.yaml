# Rights of a JobManager with kubernetes.pool.workload=statefulset.
# There is no right to create pods: the controller creates them.
#
#   kubectl apply -n NAMESPACE -f pool/rbac/statefulset.yaml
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
  name: flink-pool-statefulset
rules:
  # Admit a parked pod with a patch, and release a TaskManager with a delete.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [get, list, watch, create, patch, delete]
  # Replace a volume that cannot follow its TaskManager, and tell a claim that no standby can mount.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, delete]
  # Optional: close a gap between ordinals that keeps a disruption budget at zero.
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  # Find the JobManager's Deployment, and delete it when the application ends.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, delete]
  # Make that Deployment the workloads' owner, with blockOwnerDeletion.
  - apiGroups: [apps]
    resources: [deployments/finalizers]
    verbs: [update]
  # Flink's Kubernetes high availability.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, update, patch, delete]
  # Optional: shows the driver's reports in `kubectl describe`, and lets it explain a refused
  # pod, which a StatefulSet reports only as an event.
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
  name: flink-pool-statefulset
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: flink-pool-statefulset
subjects:
  - kind: ServiceAccount
    name: flink
