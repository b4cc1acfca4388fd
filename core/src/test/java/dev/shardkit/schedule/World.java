package dev.shardkit.schedule;

import dev.shardkit.repository.ScheduleStore;
import dev.shardkit.spi.Metrics;
import dev.shardkit.spi.Notifier;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.bson.BSONException;
import org.bson.BsonDocument;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;
import reactor.test.scheduler.VirtualTimeScheduler;

/** A repository, deployments and schedulers on a virtual clock, which starts on a Monday at midnight. */
final class World {
    static final Instant START = Instant.parse("2027-01-04T00:00:00Z");
    static final Duration CLEAN_UP = Duration.ofSeconds(20);
    private static final Duration LATENCY = Duration.ofMillis(5);
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("d HH:mm").withZone(ZoneOffset.UTC);

    final Map<String, BsonDocument> objects = new TreeMap<>();
    final Map<String, Survey> surveys = new HashMap<>();
    final List<String> runs = new ArrayList<>();
    final List<Notifier.Alert> alerts = new ArrayList<>();
    final List<String> log = new ArrayList<>();
    final Set<Task> failing = new HashSet<>();
    String cause = "It broke.";
    String gap;
    Duration length = Duration.ofMinutes(2);
    Duration clockError = Duration.ZERO;
    boolean repositoryDown;
    boolean deploymentDown;
    int mostAtOnce;

    private final VirtualTimeScheduler timers = VirtualTimeScheduler.create();
    private final Time time =
            new Time(() -> START.plusMillis(timers.now(TimeUnit.MILLISECONDS)).plus(clockError), timers);
    private final List<Instance> processes = new ArrayList<>();

    /** Moves on to a time that is given as days after the start, hours and minutes. */
    void until(int days, int hour, int minute) {
        timers.advanceTimeTo(
                Instant.EPOCH.plus(Duration.ofDays(days).plusHours(hour).plusMinutes(minute)));
    }

    void pass(Duration length) {
        timers.advanceTimeBy(length);
    }

    Instance start(ScheduleRequest request) {
        return new Instance(request, "cluster");
    }

    Instance start(ScheduleRequest request, String deployment) {
        return new Instance(request, deployment);
    }

    List<String> told() {
        return alerts.stream().map(alert -> alert.event() + " " + alert.task()).toList();
    }

    long followers() {
        return processes.stream()
                .filter(process -> process.following && !process.dead)
                .count();
    }

    final class Instance implements Site, ScheduleStore {
        final CompletableFuture<Void> result;
        boolean cutOff;
        private final String deployment;
        private final Sinks.Empty<Void> stop = Sinks.empty();
        private Supplier<List<Metrics.Family>> figures;
        private boolean dead;
        private boolean following;
        private int running;

        Instance(ScheduleRequest request, String deployment) {
            this.deployment = deployment;
            processes.add(this);
            List<Notifier> notifiers = new ArrayList<>(request.alerting().notifiers());
            notifiers.add(alert -> Mono.fromRunnable(() -> {
                if (!dead) {
                    alerts.add(alert);
                }
            }));
            Alerting alerting = request.alerting()
                    .withNotifiers(notifiers.toArray(Notifier[]::new))
                    .withMetrics(published -> {
                        figures = published;
                        return () -> figures = null;
                    });
            JobListener listener = new JobListener() {
                @Override
                public void notice(String message) {
                    log.add(message);
                }
            };
            result = new Schedule(request.withAlerting(alerting), this, listener, time, Schedulers.immediate())
                    .run(stop.asMono())
                    .toFuture();
        }

        void stop() {
            stop.tryEmitEmpty();
            pass(CLEAN_UP.plusSeconds(10));
            if (!result.isDone() || result.isCompletedExceptionally()) {
                throw new AssertionError("It did not stop cleanly: " + result + log);
            }
        }

        /** As on another machine, where nobody can tell that it has died. */
        void kill() {
            dead = true;
        }

        /** None if it is not published. */
        Double metric(String name, String... task) {
            Map<String, String> labels = task.length == 0 ? Map.of() : Map.of("task", task[0]);
            return figures == null
                    ? null
                    : figures.get().stream()
                            .filter(family -> family.name().equals("shardkit_" + name))
                            .flatMap(family -> family.samples().stream())
                            .filter(sample -> sample.labels().equals(labels))
                            .map(Metrics.Sample::value)
                            .findFirst()
                            .orElse(null);
        }

        private <T> Mono<T> remote(Supplier<Boolean> down, String what, Supplier<T> answer) {
            return time.pause(LATENCY)
                    .then(Mono.defer(() -> dead
                            ? Mono.never()
                            : down.get()
                                    ? Mono.error(new ShardkitException(what + " is down."))
                                    : Mono.fromSupplier(answer)));
        }

        private <T> Mono<T> stored(Supplier<T> answer) {
            return remote(() -> repositoryDown || cutOff, "The store", answer);
        }

        @Override
        public Mono<String> identify() {
            return remote(() -> deploymentDown, "The deployment", () -> deployment);
        }

        @Override
        public <T> Mono<T> open(Function<ScheduleStore, Mono<T>> work) {
            return stored(() -> this).flatMap(work);
        }

        @Override
        public Mono<Survey> survey(String id) {
            return stored(() -> surveys.getOrDefault(id, Survey.EMPTY));
        }

        @Override
        public Mono<Outcome> run(Task task, JobListener listener) {
            Instant start = time.now();
            runs.add(task.key() + " " + TIME.format(start));
            running++;
            mostAtOnce = Math.max(
                    mostAtOnce,
                    processes.stream()
                            .filter(each -> !each.dead)
                            .mapToInt(each -> each.running)
                            .sum());
            Runnable end = () -> {
                running--;
                listener.ended();
            };
            return time.pause(failing.contains(task) ? Duration.ZERO : length)
                    .then(stored(() -> {
                        if (failing.contains(task)) {
                            throw new ShardkitException(cause);
                        }
                        Standing.Run run = new Standing.Run(start, time.now(), 1000);
                        Survey old = surveys.getOrDefault(deployment, Survey.EMPTY);
                        if (task.isBackup()) {
                            surveys.put(
                                    deployment,
                                    new Survey(
                                            task == Task.FULL ? run : old.full(),
                                            task == Task.FULL ? old.incremental() : run,
                                            start,
                                            old.recorded(),
                                            null,
                                            0));
                        }
                        return new Outcome(task, run.bytes(), "Done.");
                    }))
                    .doOnTerminate(end)
                    .doOnCancel(() -> time.pause(CLEAN_UP).subscribe(null, null, end));
        }

        @Override
        public Mono<Void> follow(JobListener listener, Mono<?> until) {
            Mono<Void> recording = time.pause(Duration.ofSeconds(3))
                    .then(Mono.fromRunnable(() -> {
                        if (failing.contains(Task.FOLLOW)) {
                            throw new ShardkitException(cause);
                        }
                        if (!following) {
                            runs.add("follow " + TIME.format(time.now()));
                            listener.notice("Recording.");
                        }
                        following = true;
                        if (!deploymentDown && !dead) {
                            Survey old = surveys.getOrDefault(deployment, Survey.EMPTY);
                            surveys.put(
                                    deployment,
                                    new Survey(
                                            old.full(),
                                            old.incremental(),
                                            gap == null ? time.now() : old.restorable(),
                                            time.now(),
                                            gap,
                                            0));
                        }
                    }))
                    .repeat()
                    .then();
            return Mono.firstWithSignal(until.then(), recording).doFinally(signal -> following = false);
        }

        @Override
        public Flux<String> names() {
            return stored(() -> List.copyOf(objects.keySet())).flatMapIterable(names -> names);
        }

        @Override
        public <T> Mono<T> read(String name, Function<BsonDocument, T> parse) {
            return stored(() -> objects.get(name))
                    .map(parse)
                    .onErrorMap(BSONException.class, e -> new ShardkitException(name + " is damaged."));
        }

        @Override
        public Mono<Void> write(String name, BsonDocument document) {
            return stored(() -> objects.put(name, document)).then();
        }

        @Override
        public Mono<Void> delete(String name) {
            return stored(() -> objects.remove(name)).then();
        }
    }
}
