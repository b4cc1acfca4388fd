# promtool test rules alerts.test.yaml
rule_files: [alerts.yaml]
tests:
  - name: a restart passes, an outage does not
    interval: 1m
    input_series:
      - {series: 'up{job="shardkit"}', values: '1 0 0 1 0x30'}
    alert_rule_test:
      - {eval_time: 10m, alertname: ShardkitDown, exp_alerts: []}
      - eval_time: 20m
        alertname: ShardkitDown
        exp_alerts:
          - exp_labels: {severity: critical, job: shardkit}
            exp_annotations: {summary: "The scheduler does not answer, so backups may have stopped."}

  - name: a scheduler that is not scraped at all
    interval: 1m
    input_series: []
    alert_rule_test:
      - eval_time: 15m
        alertname: ShardkitDown
        exp_alerts:
          - exp_labels: {severity: critical, job: shardkit}
            exp_annotations: {summary: "The scheduler does not answer, so backups may have stopped."}

  - name: a nightly backup that stays away
    interval: 1m
    input_series:
      - {series: 'shardkit_restorable_point_age_seconds', values: '86400+60x200'}
    alert_rule_test:
      - {eval_time: 130m, alertname: ShardkitNoRecentRestorePoint, exp_alerts: []}
      - eval_time: 140m
        alertname: ShardkitNoRecentRestorePoint
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Nothing newer than 26 hours can be restored."}

  - name: a repository with no backup
    interval: 1m
    input_series:
      - {series: 'shardkit_restorable_point_age_seconds', values: 'Inf Inf Inf Inf Inf Inf Inf Inf Inf Inf Inf Inf Inf Inf Inf Inf Inf'}
    alert_rule_test:
      - {eval_time: 10m, alertname: ShardkitNoRecentRestorePoint, exp_alerts: []}
      - eval_time: 16m
        alertname: ShardkitNoRecentRestorePoint
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Nothing newer than 26 hours can be restored."}

  - name: only a schedule with follow must be up to the minute
    interval: 1m
    input_series:
      - {series: 'shardkit_restorable_point_age_seconds{instance="a"}', values: '0+60x30'}
      - {series: 'shardkit_restorable_point_age_seconds{instance="b"}', values: '0+60x30'}
      - {series: 'shardkit_task_running{instance="a", task="follow"}', values: '0x30'}
      - {series: 'shardkit_task_running{instance="b", task="full"}', values: '0x30'}
    alert_rule_test:
      - {eval_time: 18m, alertname: ShardkitRecordingBehind, exp_alerts: []}
      - eval_time: 25m
        alertname: ShardkitRecordingBehind
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "The last 15 minutes cannot be restored, although follow is scheduled."}

  - name: retries get their chance
    interval: 1m
    input_series:
      - {series: 'shardkit_task_consecutive_failures{task="full"}', values: '0 1 2 2 3 0'}
    alert_rule_test:
      - {eval_time: 3m, alertname: ShardkitTaskFailing, exp_alerts: []}
      - eval_time: 4m
        alertname: ShardkitTaskFailing
        exp_alerts:
          - exp_labels: {severity: warning, task: full}
            exp_annotations: {summary: "The task full has failed three times or more in a row."}
      - {eval_time: 5m, alertname: ShardkitTaskFailing, exp_alerts: []}

  - name: a run that hangs
    interval: 1m
    input_series:
      - {series: 'shardkit_task_due_timestamp_seconds{task="full"}', values: '3600x500'}
      - {series: 'shardkit_task_due_timestamp_seconds{task="prune"}', values: '86400x500'}
    alert_rule_test:
      - {eval_time: 6h59m, alertname: ShardkitTaskOverdue, exp_alerts: []}
      - eval_time: 7h1m
        alertname: ShardkitTaskOverdue
        exp_alerts:
          - exp_labels: {severity: warning, task: full}
            exp_annotations: {summary: "The task full has not succeeded within 6 hours of its time."}

  - name: a store that is down
    interval: 1m
    input_series:
      - {series: 'shardkit_repository_up', values: '1 0 1 0x20'}
    alert_rule_test:
      - {eval_time: 10m, alertname: ShardkitRepositoryDown, exp_alerts: []}
      - eval_time: 15m
        alertname: ShardkitRepositoryDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "The repository cannot be read."}

  - name: a damaged backup
    interval: 1m
    input_series:
      - {series: 'shardkit_repository_unreadable', values: '0x5 1x20'}
    alert_rule_test:
      - {eval_time: 10m, alertname: ShardkitRepositoryDamaged, exp_alerts: []}
      - eval_time: 20m
        alertname: ShardkitRepositoryDamaged
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "A backup or recording cannot be read. See shardkit list."}

  - name: a dead webhook
    interval: 1m
    input_series:
      - {series: 'shardkit_alerts_undelivered_total', values: '0x5 1x500'}
    alert_rule_test:
      - {eval_time: 4m, alertname: ShardkitAlertsUndelivered, exp_alerts: []}
      - eval_time: 10m
        alertname: ShardkitAlertsUndelivered
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "A webhook has not taken an alert. See the scheduler's log."}
      - {eval_time: 7h, alertname: ShardkitAlertsUndelivered, exp_alerts: []}
