# A restore of the latest backup by a lead and three workers. See docs/kubernetes.md.
# It has a secret of its own, so that its target is never the source by accident.
apiVersion: batch/v1
kind: Job
metadata:
  name: shardkit-restore
spec:
  completionMode: Indexed
  # One more than --workers: index 0 is the lead. They must all run at once.
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 6
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 90
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: shardkit
          image: shardkit:0.1.0
          args: [restore, --team, "$(TEAM)", --workers, "3"]
          env:
            - name: TEAM
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['batch.kubernetes.io/controller-uid']
          envFrom:
            - secretRef: {name: shardkit-restore}
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 768Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: scratch, emptyDir: {}}
