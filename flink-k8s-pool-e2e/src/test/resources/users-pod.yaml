# A TaskManager pod as users write them, for a restricted namespace. Each part notes what happens
# to it in $NOTES/<pod>, and files there make it misbehave. It has no DNS, and so no REST service.
apiVersion: v1
kind: Pod
spec:
  terminationGracePeriodSeconds: 10
  dnsPolicy: None
  dnsConfig: {nameservers: [127.0.0.1]}
  securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  volumes:
    - {name: tmp, emptyDir: {}}
    - {name: lib, emptyDir: {}}
  initContainers:
    - name: fill-lib
      command: [bash, -c, 'cp /opt/flink/lib/{flink-dist,log4j}* /own-lib && echo INIT >>$NOTES/$HOSTNAME']
      volumeMounts: [{name: lib, mountPath: /own-lib}]
  containers:
    - name: flink-main-container
      volumeMounts:
        - {name: tmp, mountPath: /tmp}
        - {name: lib, mountPath: /opt/flink/lib}
      lifecycle:
        preStop:
          exec: {command: [bash, -c, 'sleep 6; echo HOOK_ENDS >>$NOTES/$HOSTNAME']}
      startupProbe:
        exec: {command: ['true']}
        periodSeconds: 1
        timeoutSeconds: 30
      livenessProbe:
        exec: {command: [bash, -c, '[[ ! -e $NOTES/$HOSTNAME.sick ]]']}
        periodSeconds: 2
        timeoutSeconds: 30
        failureThreshold: 1
    - name: proxy
      command: [bash, -c, 'trap "echo PROXY_STOPS >>$NOTES/$HOSTNAME; exit" TERM; sleep infinity & wait']
    - name: logs
      command:
        - bash
        - -c
        - 'trap "echo LOGS_STOP >>$NOTES/$HOSTNAME; [[ -e $NOTES/deaf ]] || exit" TERM; sleep infinity & wait; wait'
