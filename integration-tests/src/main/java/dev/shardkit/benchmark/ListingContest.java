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
import java.util.TreeMap;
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
    private static final int COLLECTIONS = 2;
    private static final int CHAIN = 24;

    /** The launcher makes its start-up archive on a command's second run. */
    private static final int WARM_UPS = 2;

    private static final String PASSPHRASE = "not a real passphrase";
    private static final Origin ORIGIN =
            new Origin("benchmark", "db:27017", Topology.REPLICA_SET, SandboxSpec.DEFAULT_VERSION, List.of());
    private static final List<String> LIST = List.of("list");
    private static final List<String> PRUNE =
            List.of("prune", "--dry-run", "--keep-last=24", "--keep-daily=14", "--keep-weekly=4", "--keep-monthly=12");

    /** @param variables arguments for {@code env} */
    private record Place(String name, String repository, List<String> variables) {}

    String run() throws IOException, InterruptedException {
        var results = new Results();
        Path folder = Files.createTempDirectory(parent, "shardkit-listing-");
        try (S3Server server = S3Server.start(parent)) {
            List<Place> places = new ArrayList<>(write(false, folder, server));
            places.addAll(write(true, folder, server));
            for (Place place : places) {
                Benchmark.PROGRESS.notice("Warming up: " + place.name() + ".");
                time(LIST, place, WARM_UPS, folder);
                time(PRUNE, place, WARM_UPS, folder);
            }
            for (Place place : places) {
                time(LIST, place, rounds, folder).forEach(run -> results.add("shardkit list, " + place.name(), run));
                time(PRUNE, place, rounds, folder)
                        .forEach(run -> results.add("shardkit prune --dry-run, " + place.name(), run));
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

    /** One repository in a folder, and a copy of it in a bucket. */
    private List<Place> write(boolean encrypted, Path folder, S3Server server) throws IOException {
        Benchmark.PROGRESS.notice("Writing " + backups + " backups.");
        Path repository = folder.resolve(encrypted ? "encrypted" : "plain");
        Location location = Location.of(repository.toString());
        Repository.creating(encrypted ? location.withPassphrase(PASSPHRASE) : location, this::fill)
                .block();
        String bucket = server.newBucket();
        try (Stream<Path> paths = Files.walk(repository)) {
            paths.filter(Files::isRegularFile).toList().parallelStream()
                    .forEach(file -> server.client()
                            .putObject(put -> put.bucket(bucket).key("backups/" + repository.relativize(file)), file));
        }
        Map<String, String> own = new TreeMap<>(encrypted ? Map.of("SHARDKIT_PASSPHRASE", PASSPHRASE) : Map.of());
        own.putAll(server.variables());
        List<String> variables = Stream.concat(
                        System.getenv().keySet().stream()
                                .filter(name -> name.startsWith("AWS_") || name.startsWith("SHARDKIT_PASSPHRASE"))
                                .map(name -> "--unset=" + name),
                        own.entrySet().stream().map(Object::toString))
                .toList();
        String kind = encrypted ? ", encrypted" : "";
        return List.of(
                new Place("folder" + kind, repository.toString(), variables),
                new Place("S3" + kind, "s3://" + bucket + "/backups", variables));
    }

    private List<Measurement> time(List<String> words, Place place, int times, Path folder)
            throws IOException, InterruptedException {
        List<String> command = Stream.of(
                        List.of("env"),
                        place.variables(),
                        List.of(programs.shardkit()),
                        words,
                        List.of("--repo", place.repository()))
                .flatMap(List::stream)
                .toList();
        List<Measurement> runs = new ArrayList<>();
        while (runs.size() < times) {
            Pipeline.Cost cost = Pipeline.run(List.of(command), folder.resolve("command.log"), Pipeline.SELDOM);
            runs.add(new Measurement(cost.wallSeconds(), cost.cpuSeconds(), Double.NaN, cost.residentBytes(), 0));
        }
        return runs;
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
