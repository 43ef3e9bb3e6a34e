{{- /*
Takes a counter and a window. A new leader may count something before its first scrape, and
increase() alone would miss that.
*/}}
{{- define "pool.rose" -}}
(increase({{ first . }}[{{ last . }}]) > 0 or ({{ first . }} > 0 unless last_over_time({{ first . }}[{{ last . }}] offset {{ last . }})))
{{- end }}

{{- define "pool.alerts" -}}
{{- $alerts := .Values.alerts }}
{{- $cluster := "{{ $labels.namespace }}/{{ $labels.app }}" -}}
groups:
  - name: flink-k8s-pool
    rules:
      - alert: FlinkPoolTaskManagerMissing
        expr: >-
          sum by (namespace, app) (
          flink_jobmanager_k8sPool_pool_phase_taskManagers{phase="pending"} or flink_jobmanager_k8sPool_unplaced
          ) > 0
        for: {{ $alerts.missingFor }}
        labels: {{ toJson $alerts.labels }}
        annotations:
          summary: "{{ $cluster }} has waited {{ $alerts.missingFor }} for a TaskManager."
          description: "flink-pool status says why."
      - alert: FlinkPoolNodesHeld
        # Protection that the user has asked for is no news.
        expr: >-
          sum by (namespace, app, reason) (
          flink_jobmanager_k8sPool_protected_reason_taskManagers{reason!~"policy|movedRecently"}
          ) > 0
        for: {{ $alerts.protectedFor }}
        labels: {{ toJson $alerts.labels }}
        annotations:
          summary: "{{ $cluster }} has kept autoscalers from its nodes for {{ $alerts.protectedFor }}: {{ "{{ $labels.reason }}" }}."
          description: "flink-pool savings gives the fix."
      - alert: FlinkPoolEvictionWasCostly
        expr: >-
          count by (namespace, app, outcome)
          {{ include "pool.rose" (list `flink_jobmanager_k8sPool_outcome_handovers{outcome!~"completed|idle"}` $alerts.window) }}
        labels: {{ toJson $alerts.labels }}
        annotations:
          summary: "An eviction in {{ $cluster }} was not handed over: {{ "{{ $labels.outcome }}" }}."
          description: "flink-pool status says why."
      - alert: FlinkPoolPauseWasLong
        expr: >-
          max by (namespace, app) (max_over_time(flink_jobmanager_k8sPool_recentPauseMillis[{{ $alerts.window }}])) / 1000
          > {{ $alerts.longPauseSeconds }}
        labels: {{ toJson $alerts.labels }}
        annotations:
          summary: "A move has paused a job of {{ $cluster }} for {{ "{{ $value | humanizeDuration }}" }}."
          description: "flink-pool status gives the pause by phase, and flink-pool check what would shorten it."
      - alert: FlinkPoolMoveWasCold
        expr: >-
          count by (namespace, app)
          {{ include "pool.rose" (list `flink_jobmanager_k8sPool_coldMoves` $alerts.window) }}
        labels: {{ toJson $alerts.labels }}
        annotations:
          summary: "A job of {{ $cluster }} stood still while its state was downloaded."
          description: "flink-pool status shows the move, and the JobManager's log says why."
      - alert: FlinkPoolDriverFailing
        expr: >-
          count by (namespace, app, reason)
          {{ include "pool.rose" (list `flink_jobmanager_k8sPool_reason_reports{reason=~"ApiError|WatchFailed|DriverFault|SettingsRefused|UnknownFormat"}` $alerts.window) }}
        labels: {{ toJson $alerts.labels }}
        annotations:
          summary: "The driver of {{ $cluster }} reports {{ "{{ $labels.reason }}" }}."
          description: "The events of the JobManager's Deployment, and its log, say why."
{{- end }}
