# The namespaces that run Flink. They must exist. With none, the release's own.
namespaces: []

serviceAccount:
  # The JobManagers' account in each namespace.
  name: flink
  # The Flink Kubernetes Operator's chart creates it.
  create: false

rights:
  # The values of kubernetes.pool.workload that jobs may use: deployment, replicaset, statefulset.
  workloads: [deployment, replicaset]
  # Read nodes, cluster-wide, to see spot notices, cordons and autoscalers' taints.
  nodes: true
  # Read OpenYurt's NodePool objects, cluster-wide.
  nodePools: false
  # Read Fluid's datasets.
  cache: false
  # Fluid's namespace, to read its webhook's profile there.
  cacheProfileNamespace: ""

# How Prometheus gets the alerts and finds the JobManagers.
prometheus:
  # false makes a ConfigMap with a rule file and a scrape job. true makes a PrometheusRule and a
  # PodMonitor, for the Prometheus Operator.
  operator: false
  # On those objects, for your Prometheus to select them by.
  labels: {}
  # metrics.reporter.prom.port
  port: 9249

alerts:
  enabled: true
  # On each alert.
  labels:
    severity: warning
  # How long a TaskManager may be missing.
  missingFor: 10m
  # How long a cluster may keep an autoscaler from its nodes.
  protectedFor: 6h
  # How long a move may pause a job.
  longPauseSeconds: 10
  # How long an alert about something that has happened stays on.
  window: 30m

dashboard:
  enabled: true
  # On its ConfigMap. Grafana's sidecar looks for this one.
  labels:
    grafana_dashboard: "1"
