# Example rules for `shardkit schedule`, scraped as the job "shardkit". Fit the two limits in hours to your schedule.
groups:
  - name: shardkit
    rules:
      - alert: ShardkitDown
        expr: up{job="shardkit"} == 0 or absent(up{job="shardkit"})
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: The scheduler does not answer, so backups may have stopped.

      - alert: ShardkitNoRecentRestorePoint
        expr: shardkit_restorable_point_age_seconds > 26 * 3600
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: Nothing newer than 26 hours can be restored.

      - alert: ShardkitRecordingBehind
        expr: >-
          shardkit_restorable_point_age_seconds > 15 * 60
          and ignoring (task) shardkit_task_running{task="follow"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The last 15 minutes cannot be restored, although follow is scheduled.

      - alert: ShardkitTaskFailing
        expr: shardkit_task_consecutive_failures >= 3
        labels:
          severity: warning
        annotations:
          summary: The task {{ $labels.task }} has failed three times or more in a row.

      - alert: ShardkitTaskOverdue
        expr: time() - shardkit_task_due_timestamp_seconds > 6 * 3600
        labels:
          severity: warning
        annotations:
          summary: The task {{ $labels.task }} has not succeeded within 6 hours of its time.

      - alert: ShardkitRepositoryDown
        expr: shardkit_repository_up == 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: The repository cannot be read.

      - alert: ShardkitRepositoryDamaged
        expr: shardkit_repository_unreadable > 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: A backup or recording cannot be read. See shardkit list.

      - alert: ShardkitAlertsUndelivered
        expr: increase(shardkit_alerts_undelivered_total[6h]) > 0
        labels:
          severity: warning
        annotations:
          summary: A webhook has not taken an alert. See the scheduler's log.
