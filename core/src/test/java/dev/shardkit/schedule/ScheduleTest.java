package dev.shardkit.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.shardkit.backup.BackupRequest;
import dev.shardkit.cluster.Connection;
import dev.shardkit.prune.Retention;
import dev.shardkit.spi.Notifier;
import dev.shardkit.support.Secrets;
import dev.shardkit.support.ShardkitException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

/** Runs are written as the task, the day of January and the time. The clock starts on the 4th. */
class ScheduleTest {
    private static final ScheduleRequest NOTHING =
            ScheduleRequest.of(BackupRequest.of(Connection.to("mongodb://db"), "repo"));
    private static final ScheduleRequest NIGHTLY = NOTHING.withFull(cron("0 2 * * *"));
    private static final ScheduleRequest HOURLY = NIGHTLY.withIncremental(cron("0 * * * *"));
    private static final ScheduleRequest ALL = HOURLY.withPrune(cron("0 2 * * *"), Retention.ofLast(3));

    private final World world = new World();

    private static Cron cron(String expression) {
        return Cron.parse(expression, ZoneOffset.UTC);
    }

    @Test
    void startsWithABackupAndLetsAFullOneStandForAnIncrementalOne() {
        world.start(ALL);
        world.until(0, 3, 30);
        assertThat(world.runs)
                .containsExactly(
                        "full 4 00:00", "incremental 4 01:00", "full 4 02:00", "prune 4 02:02", "incremental 4 03:00");
        assertThat(world.alerts).isEmpty();
    }

    @Test
    void goesOnFromBackupsThatWereTakenWithoutIt() {
        Instant earlier = World.START.minusSeconds(600);
        world.surveys.put(
                "cluster",
                new Survey(
                        new Standing.Run(earlier, earlier.plusSeconds(9), 7), null, earlier, Instant.EPOCH, null, 0));
        var scheduler = world.start(HOURLY);
        world.until(0, 0, 30);
        assertThat(world.runs).containsExactly("incremental 4 00:00");
        assertThat(scheduler.metric("task_last_duration_seconds", "full")).isEqualTo(9);
    }

    @Test
    void makesUpDaysOfMissedRunsOnceAndRepeatsNoneAfterARestart() {
        var first = world.start(ALL);
        world.until(0, 0, 30);
        first.stop();
        world.until(3, 5, 10);
        var second = world.start(ALL);
        world.until(3, 5, 30);
        second.stop();
        world.start(ALL);
        world.until(3, 6, 30);
        assertThat(world.runs).containsExactly("full 4 00:00", "full 7 05:10", "prune 7 05:12", "incremental 7 06:00");
    }

    @Test
    void runsThatOutlastTheirPeriodNeitherOverlapNorStarveTheOthers() {
        world.length = Duration.ofMinutes(150);
        world.start(NOTHING.withIncremental(cron("0 * * * *")).withPrune(cron("0 2 * * *"), Retention.ofLast(3)));
        world.until(0, 8, 0);
        assertThat(world.runs)
                .containsExactly("incremental 4 00:00", "incremental 4 02:30", "prune 4 05:00", "incremental 4 07:30");
        assertThat(world.mostAtOnce).isOne();
    }

    @Test
    void twoSchedulersDoEachRunOnceAndOneOfThemFollows() {
        world.length = Duration.ofMinutes(20);
        List<World.Instance> both = List.of(world.start(ALL.withFollow(true)), world.start(ALL.withFollow(true)));
        world.until(0, 3, 30);
        assertThat(world.runs.stream().map(run -> run.replaceFirst(":.*", "")))
                .containsExactlyInAnyOrder(
                        "follow 4 00", "full 4 00", "incremental 4 01", "full 4 02", "prune 4 02", "incremental 4 03");
        assertThat(world.mostAtOnce).isOne();
        assertThat(world.alerts).isEmpty();
        both.stream()
                .filter(each -> each.metric("task_running", "follow") == 1)
                .findFirst()
                .orElseThrow()
                .stop();
        world.pass(Duration.ofMinutes(1));
        assertThat(world.followers()).isOne();
    }

    @Test
    void twoDeploymentsAtOneAddressTakeTurnsAndEachGetsItsBackups() {
        world.start(NIGHTLY, "one");
        world.until(0, 0, 10);
        world.start(NIGHTLY, "other");
        world.until(0, 3, 0);
        assertThat(world.runs).hasSize(4);
        assertThat(world.mostAtOnce).isOne();
    }

    @Test
    void backsOffAndTellsOfTheFirstFailureEachFurtherDayAndTheRecovery() {
        world.failing.add(Task.FULL);
        var scheduler = world.start(NIGHTLY);
        world.until(0, 3, 30);
        assertThat(world.runs.stream().map(run -> run.substring(7)))
                .containsExactly("00:00", "00:01", "00:03", "00:07", "00:15", "00:31", "01:03", "02:03", "03:03");
        assertThat(world.told()).containsExactly("FAILURE full");
        assertThat(scheduler.metric("task_consecutive_failures", "full")).isEqualTo(9);
        assertThat(scheduler.metric("restorable_point_age_seconds")).isInfinite();

        scheduler.stop();
        scheduler = world.start(NIGHTLY);
        world.until(0, 4, 0);
        assertThat(world.runs).hasSize(9);
        assertThat(scheduler.metric("task_failures_total", "full")).isEqualTo(9);

        world.until(1, 2, 30);
        world.failing.clear();
        world.until(1, 5, 0);
        assertThat(world.told()).containsExactly("FAILURE full", "FAILURE full", "RECOVERY full");
        assertThat(scheduler.metric("task_consecutive_failures", "full")).isZero();
    }

    @Test
    void aFailingFullBackupLeavesTheOtherTasksTheirTurns() {
        world.start(ALL);
        world.until(0, 1, 30);
        world.failing.add(Task.FULL);
        world.until(0, 3, 30);
        assertThat(world.runs).contains("incremental 4 02:00", "prune 4 02:02", "incremental 4 03:00");
    }

    @Test
    void aFullBackupEndsAnIncrementalOnesTrouble() {
        world.failing.add(Task.INCREMENTAL);
        world.start(HOURLY);
        world.until(0, 2, 30);
        assertThat(world.told()).containsExactly("FAILURE incremental", "RECOVERY incremental");
    }

    @Test
    void aStopWaitsForTheCleanUpIsNoFailureAndIsMadeUp() {
        var first = world.start(NIGHTLY.withFollow(true));
        world.until(0, 2, 1);
        first.stop();
        assertThat(world.objects.keySet()).noneMatch(name -> name.startsWith("lease"));
        world.start(NIGHTLY);
        world.until(0, 3, 0);
        assertThat(world.runs).containsExactly("follow 4 00:00", "full 4 00:00", "full 4 02:00", "full 4 02:01");
        assertThat(world.alerts).isEmpty();
    }

    @Test
    void aKilledRunIsReportedAndMadeUpOnceItsLeaseLapses() {
        var first = world.start(NIGHTLY);
        world.until(0, 2, 1);
        first.kill();
        world.start(NIGHTLY);
        world.until(0, 2, 5);
        assertThat(world.runs).hasSize(2);
        world.until(0, 3, 0);
        assertThat(world.runs).hasSize(3);
        assertThat(world.told()).containsExactly("FAILURE full", "RECOVERY full");
        assertThat(world.alerts.get(0).detail()).contains("killed");
    }

    @Test
    void aSchedulerThatCannotRenewItsLeaseStopsItsRunBeforeAnotherTakesOver() {
        world.length = Duration.ofHours(1);
        var first = world.start(NIGHTLY);
        world.until(0, 0, 10);
        world.start(NIGHTLY);
        world.until(0, 0, 20);
        first.cutOff = true;
        world.until(0, 1, 50);
        assertThat(world.runs).hasSize(2);
        assertThat(world.mostAtOnce).isOne();
    }

    @Test
    void aRunThatHangsIsStoppedAtTheTimeLimitAndCleansUpBeforeTheNext() {
        world.length = Duration.ofDays(1);
        world.start(NIGHTLY.withTimeLimit(Duration.ofMinutes(30))
                .withBackoff(new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(1))));
        world.until(0, 0, 45);
        assertThat(world.runs).hasSize(2);
        assertThat(world.mostAtOnce).isOne();
        assertThat(world.alerts.get(0).detail()).contains("time-limit");
    }

    @Test
    void theFiguresAreRightFromTheFirstScrapeAfterARestartEvenWithTheDeploymentDown() {
        var first = world.start(NIGHTLY);
        world.until(0, 1, 0);
        first.stop();
        world.deploymentDown = true;
        world.until(0, 1, 30);
        var second = world.start(NIGHTLY);
        while (second.metric("repository_up") == null) {
            world.pass(Duration.ofMillis(1));
        }
        assertThat(second.metric("restorable_point_age_seconds")).isCloseTo(5400, within(1.0));
        assertThat(second.metric("task_last_success_timestamp_seconds", "full"))
                .isCloseTo(World.START.getEpochSecond() + 120.0, within(1.0));
        assertThat(second.metric("task_last_size_bytes", "full")).isEqualTo(1000);
        world.until(0, 1, 59);
        assertThat(world.alerts).isEmpty();
        world.until(0, 2, 5);
        assertThat(world.told()).containsExactly("FAILURE full");
    }

    @Test
    void aRepositoryThatIsDownAtTheStartIsReportedAndWaitedFor() {
        world.repositoryDown = true;
        var scheduler = world.start(NIGHTLY);
        world.until(0, 0, 30);
        assertThat(scheduler.metric("repository_up")).isZero();
        assertThat(scheduler.metric("task_consecutive_failures", "full")).isNull();
        world.repositoryDown = false;
        world.until(0, 1, 0);
        assertThat(world.runs).containsExactly("full 4 00:30");
        assertThat(world.told()).containsExactly("FAILURE repository", "RECOVERY repository");
    }

    @Test
    void damagedStateStopsNoBackup() {
        var first = world.start(NIGHTLY);
        world.until(0, 1, 0);
        first.stop();
        world.objects.replaceAll((name, old) -> new BsonDocument());
        world.objects.put("lease-run-0", new BsonDocument());
        world.start(NIGHTLY);
        world.until(0, 3, 0);
        assertThat(world.runs).hasSize(2).last().asString().startsWith("full 4 02:0");
    }

    @Test
    void aClockThatWasAYearAheadHoldsNothingBack() {
        world.clockError = Duration.ofDays(365);
        world.start(NIGHTLY);
        world.until(0, 0, 30);
        world.clockError = Duration.ZERO;
        world.until(0, 3, 0);
        assertThat(world.runs).hasSize(3).endsWith("full 4 02:00");
    }

    @Test
    void aClockThatIsSetBackALittleRepeatsNothing() {
        world.start(NIGHTLY);
        world.until(0, 2, 10);
        world.clockError = Duration.ofMinutes(-20);
        world.until(0, 4, 0);
        assertThat(world.runs).hasSize(2);
    }

    @Test
    void followIsReportedWhenItEndsStallsOrRunsIntoAGap() {
        world.start(NOTHING.withFollow(true));
        List<Runnable> faults = List.of(
                () -> world.failing.add(Task.FOLLOW), () -> world.deploymentDown = true, () -> world.gap = "renamed");
        for (Runnable fault : faults) {
            world.pass(Duration.ofMinutes(10));
            world.alerts.clear();
            fault.run();
            world.pass(Duration.ofMinutes(20));
            assertThat(world.told()).containsExactly("FAILURE follow");
            world.failing.clear();
            world.deploymentDown = false;
            world.gap = null;
            world.pass(Duration.ofMinutes(3));
            assertThat(world.told()).containsExactly("FAILURE follow", "RECOVERY follow");
        }
    }

    @Test
    void deadNotifiersHoldUpNothingAndAFlakyOneGetsItsAlertsInOrder() {
        List<Notifier.Event> heard = new ArrayList<>();
        boolean[] up = {false};
        Notifier flaky = alert ->
                up[0] ? Mono.fromRunnable(() -> heard.add(alert.event())) : Mono.error(new ShardkitException("Down."));
        Notifier throwing = alert -> {
            throw new IllegalStateException("https://chat.example/hooks/TOKEN");
        };
        world.failing.add(Task.FULL);
        var scheduler = world.start(
                NIGHTLY.withAlerting(Alerting.named("shop").withNotifiers(alert -> Mono.never(), throwing, flaky)));
        world.pass(Duration.ofSeconds(30));
        world.failing.clear();
        world.until(0, 0, 10);
        up[0] = true;
        world.until(0, 5, 0);
        assertThat(world.runs).containsExactly("full 4 00:00", "full 4 00:01", "full 4 02:00");
        assertThat(heard).containsExactly(Notifier.Event.FAILURE, Notifier.Event.RECOVERY);
        assertThat(scheduler.metric("alerts_undelivered_total")).isEqualTo(4);
        assertThat(world.log.toString()).contains("not delivered").doesNotContain("TOKEN");
        world.failing.add(Task.FULL);
        world.until(1, 2, 1);
        scheduler.stop();
    }

    @Test
    void anErrorThatRepeatsASecretLosesIt() {
        world.failing.add(Task.FULL);
        world.cause = "Refused open-sesame at mongodb://root:hunter2@db.";
        world.start(NIGHTLY.withAlerting(
                new Alerting("s3://key:hunter2@bucket", List.of(), List.of(), new Secrets(List.of("open-sesame")))));
        world.until(0, 0, 5);
        assertThat(List.of(world.log, world.alerts, world.objects))
                .allSatisfy(
                        said -> assertThat(said.toString()).contains("Refused").doesNotContain("sesame", "hunter2"));
    }
}
