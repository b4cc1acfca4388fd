package dev.shardkit.benchmark;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;

import dev.shardkit.bson.Batch;
import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.Kind;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Selection;
import dev.shardkit.cluster.Route;
import dev.shardkit.cluster.Topology;
import dev.shardkit.repository.Chain;
import dev.shardkit.repository.Location;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Origin;
import dev.shardkit.repository.Repository;
import dev.shardkit.repository.Segment;
import dev.shardkit.repository.StoredCollection;
import dev.shardkit.sandbox.SandboxSpec;
import dev.shardkit.support.JobListener;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonTimestamp;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The commands that look at every backup. The repository is that of an hourly schedule with a full backup a day. The
 * library writes it with no server, and with one document a segment, since neither command reads those.
 */
record ListingContest(Programs programs, Path parent, int rounds, int backups) {
    private static final int COLLECTIONS = 3;
    private static final int CHAIN = 24;
    private static final String PASSPHRASE = "not a real passphrase";
    private static final Origin ORIGIN =
            new Origin("benchmark", "db:27017", Topology.REPLICA_SET, SandboxSpec.DEFAULT_VERSION, List.of());
    private static final List<String> LIST = List.of("list");
    private static final List<String> PRUNE =
            List.of("prune", "--dry-run", "--keep-last=24", "--keep-daily=14", "--keep-weekly=4", "--keep-monthly=12");

    String run() throws IOException, InterruptedException {
        var results = new Results();
        Path folder = Files.createTempDirectory(parent, "shardkit-listing-");
        try {
            for (boolean encrypted : List.of(false, true)) {
                Path repository = folder.resolve(encrypted ? "encrypted" : "plain");
                Location location = Location.of(repository.toString());
                Benchmark.PROGRESS.notice("Writing " + backups + " backups.");
                Repository.creating(encrypted ? location.withPassphrase(PASSPHRASE) : location, this::fill)
                        .block();
                Map<String, String> variables = Map.of("SHARDKIT_PASSPHRASE", encrypted ? PASSPHRASE : "");
                String kind = encrypted ? ", encrypted" : "";
                measure("folder" + kind, repository.toString(), variables, folder, results);
            }
        } finally {
            try (Stream<Path> paths = Files.walk(folder)) {
                for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
                    Files.delete(path);
                }
            }
        }
        return String.join(
                "\n",
                String.format(Locale.ROOT, "%,d backups. ", backups) + Report.measurements(results),
                Target.table(Stream.concat(
                        results.commands().stream()
                                .map(command -> new Target(
                                        command,
                                        results.median(command, Measurement::wallSeconds),
                                        false,
                                        3,
                                        "%.2f s")),
                        Stream.of(Target.memory("resident memory", results.mostResidentBytes())))));
    }

    /** The first run of each is not timed, and makes its start-up archive. */
    private void measure(String where, String repository, Map<String, String> variables, Path folder, Results results)
            throws IOException, InterruptedException {
        for (List<String> words : List.of(LIST, PRUNE)) {
            var command = new ArrayList<>(List.of("env"));
            variables.forEach((name, value) -> command.add(name + "=" + value));
            command.add(programs.shardkit());
            command.addAll(words);
            command.addAll(List.of("--repo", repository));
            String name = "shardkit " + words.stream().limit(2).collect(Collectors.joining(" ")) + " (" + where + ")";
            for (int round = 0; round <= rounds; round++) {
                Pipeline.Cost cost = Pipeline.run(List.of(command), folder.resolve("command.log"), Pipeline.SELDOM);
                if (round > 0) {
                    results.add(
                            name,
                            new Measurement(
                                    cost.wallSeconds(), cost.cpuSeconds(), Double.NaN, cost.residentBytes(), 0));
                }
            }
        }
    }

    private Mono<Void> fill(Repository repository) {
        long first = Instant.now().minus(Duration.ofHours(backups)).getEpochSecond();
        List<Manifest> chain = new ArrayList<>();
        List<List<Segment>> layers = new ArrayList<>();
        return Flux.range(0, backups)
                .concatMap(hour -> repository.write(JobListener.SILENT, writer -> {
                    if (chain.size() == CHAIN) {
                        chain.clear();
                        layers.clear();
                    }
                    return Flux.range(0, COLLECTIONS)
                            .flatMapSequential(number -> writer.segment(Flux.just(Batch.of(List.of(doc("_id", hour))))))
                            .collectList()
                            .doOnNext(layers::add)
                            .flatMap(written -> writer.commit(
                                    ORIGIN,
                                    Selection.ALL,
                                    new BsonTimestamp((int) (first + hour * 3600L), 1),
                                    Route.AUTO,
                                    chain.isEmpty()
                                            ? Chain.NONE
                                            : new Chain(
                                                    chain.get(chain.size() - 1).id(), chain.size(), List.of()),
                                    IntStream.range(0, COLLECTIONS)
                                            .mapToObj(number -> collection(number, layers))
                                            .toList(),
                                    List.of()))
                            .doOnNext(chain::add);
                }))
                .then();
    }

    private static StoredCollection collection(int number, List<List<Segment>> layers) {
        return StoredCollection.of(
                new Definition(
                        new Namespace(DataSet.DATABASE, "c" + number),
                        Kind.COLLECTION,
                        raw(doc()),
                        List.of(),
                        null,
                        false),
                null,
                layers.stream().map(layer -> layer.get(number)).toList());
    }
}
