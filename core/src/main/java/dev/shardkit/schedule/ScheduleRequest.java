package dev.shardkit.schedule;

import dev.shardkit.backup.BackupRequest;
import dev.shardkit.prune.Retention;
import java.time.Duration;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What to run, and when.
 *
 * @param backup the deployment, repository and options of every task. Whether it is incremental is ignored
 * @param times of each task that runs now and then
 * @param retention what prune keeps
 * @param timeLimit after which a run is stopped, and counts as failed
 */
public record ScheduleRequest(
        BackupRequest backup,
        Map<Task, Cron> times,
        boolean follow,
        @Nullable Retention retention,
        Backoff backoff,
        @Nullable Duration timeLimit,
        Alerting alerting) {

    public ScheduleRequest {
        if (times.containsKey(Task.FOLLOW) || times.containsKey(Task.PRUNE) != (retention != null)) {
            throw new IllegalArgumentException("Follow takes no times, and prune takes both times and a retention.");
        }
        times = times.isEmpty() ? Map.of() : Collections.unmodifiableMap(new EnumMap<>(times));
    }

    /** With no task yet. */
    public static ScheduleRequest of(BackupRequest backup) {
        return new ScheduleRequest(
                backup,
                Map.of(),
                false,
                null,
                Backoff.DEFAULT,
                null,
                Alerting.named(backup.repository().toString()));
    }

    public ScheduleRequest withFull(Cron cron) {
        return new ScheduleRequest(backup, with(Task.FULL, cron), follow, retention, backoff, timeLimit, alerting);
    }

    public ScheduleRequest withIncremental(Cron cron) {
        return new ScheduleRequest(
                backup, with(Task.INCREMENTAL, cron), follow, retention, backoff, timeLimit, alerting);
    }

    public ScheduleRequest withPrune(Cron cron, Retention retention) {
        return new ScheduleRequest(backup, with(Task.PRUNE, cron), follow, retention, backoff, timeLimit, alerting);
    }

    public ScheduleRequest withFollow(boolean follow) {
        return new ScheduleRequest(backup, times, follow, retention, backoff, timeLimit, alerting);
    }

    public ScheduleRequest withBackoff(Backoff backoff) {
        return new ScheduleRequest(backup, times, follow, retention, backoff, timeLimit, alerting);
    }

    public ScheduleRequest withTimeLimit(@Nullable Duration timeLimit) {
        return new ScheduleRequest(backup, times, follow, retention, backoff, timeLimit, alerting);
    }

    public ScheduleRequest withAlerting(Alerting alerting) {
        return new ScheduleRequest(backup, times, follow, retention, backoff, timeLimit, alerting);
    }

    /** The hosts in the URI, which are no secret. */
    public String hosts() {
        return Uris.hosts(backup.source().uri());
    }

    public List<Task> tasks() {
        return Stream.of(Task.values())
                .filter(task -> task == Task.FOLLOW ? follow : times.containsKey(task))
                .toList();
    }

    private Map<Task, Cron> with(Task task, Cron cron) {
        Map<Task, Cron> more = new EnumMap<>(Task.class);
        more.putAll(times);
        more.put(task, cron);
        return more;
    }
}
