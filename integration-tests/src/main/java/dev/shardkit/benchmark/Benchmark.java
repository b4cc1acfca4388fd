package dev.shardkit.benchmark;

import com.mongodb.MongoException;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import dev.shardkit.cluster.Route;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.sandbox.SandboxSpec;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

@Command(
        name = "benchmark",
        showDefaultValues = true,
        sortOptions = false,
        description =
                "Times shardkit beside mongodump, mongorestore and reshardCollection on local servers, and prints Markdown.")
public final class Benchmark implements Callable<Integer> {
    enum Job {
        BACKUP,
        RESTORE,
        VERIFY,
        SMALL,
        ENCRYPT,
        DECRYPT,
        S3,
        RESHARD,
        CUTOVER,
        HEAVY,
        INCREMENTAL,
        LAYERED,
        REPLAY,
        KEYS,
        LISTING
    }

    /** Progress goes to stderr, so that stdout is the report alone. */
    static final JobListener PROGRESS = new JobListener() {
        @Override
        public void notice(String message) {
            System.err.println(message);
        }
    };

    private static final int SMALL_MB = 1;
    private static final int FEW_MB = 70;

    @Option(names = "--size", paramLabel = "MB", description = "Megabytes of BSON.")
    private int megabytes = 1030;

    @Option(names = "--rounds", paramLabel = "N", description = "Runs of each command; the median counts.")
    private int rounds = 3;

    @Option(
            names = "--jobs",
            split = ",",
            paramLabel = "JOB",
            defaultValue =
                    "backup,restore,verify,small,encrypt,decrypt,s3,reshard,cutover,heavy,incremental,layered,replay,keys,listing",
            description =
                    "What to time. 'small' is backup and restore of 1 MB. 's3' is a backup into a local S3 server."
                            + " 'encrypt' and 'decrypt' are backup and restore with and without a passphrase. 'cutover' reshards a small collection"
                            + " again and again. 'heavy' is one resharding under 2,000 writes/s. 'layered' is a backup"
                            + " that outlasts the snapshot window. 'replay' is restore --at. 'keys' is the memory that many changed keys take. 'listing' is list and prune --dry-run.")
    private Set<Job> jobs = Set.of();

    @Option(
            names = "--workers",
            split = ",",
            paramLabel = "N",
            defaultValue = "1,4,8",
            description = "The mongorestore workers per collection to try.")
    private List<Integer> workers = List.of();

    @Option(names = "--key", paramLabel = "KEY", description = "The shard key that the orders are given.")
    private String key = "{email: \"hashed\"}";

    @Option(names = "--route", paramLabel = "ROUTE", description = "The --route of shardkit reshard.")
    private Route route = Route.AUTO;

    @Option(names = "--cutovers", paramLabel = "N", description = "Cut-overs in the job 'cutover'; the worst counts.")
    private int cutoverCount = 10;

    @Option(
            names = "--scattered",
            description = "In the jobs 'heavy' and 'layered', make every write an update of any order.")
    private boolean scattered;

    @Option(names = "--window", paramLabel = "SECONDS", description = "The snapshot window in the job 'layered'.")
    private int windowSeconds = 2;

    @Option(names = "--changes", paramLabel = "N", description = "Changes in the job 'replay'.")
    private int changeCount = 100_000;

    @Option(names = "--keys", paramLabel = "N", description = "Changed keys in the job 'keys'.")
    private int keyCount = 10_000_000;

    @Option(names = "--backups", paramLabel = "N", description = "Backups in the job 'listing'.")
    private int backupCount = 1000;

    @Option(names = "--peers-only", description = "Leave shardkit out.")
    private boolean peersOnly;

    @Option(
            names = "--directory",
            paramLabel = "DIR",
            description = "Where clusters and backups go, if not in the temporary folder.")
    private @Nullable Path directory;

    @Option(
            names = "--load",
            paramLabel = "URI",
            description =
                    "Time nothing: only load the data set into this deployment, as database " + DataSet.DATABASE + ".")
    private @Nullable String loadInto;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    public static void main(String[] args) {
        System.exit(new CommandLine(new Benchmark())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExecutionExceptionHandler((failure, command, parsed) -> {
                    if (!(failure instanceof ShardkitException || failure instanceof MongoException)) {
                        throw failure;
                    }
                    System.err.println(failure.getMessage());
                    return ExitCode.SOFTWARE;
                })
                .execute(args));
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (Stream.concat(
                        Stream.of(megabytes, rounds, cutoverCount, windowSeconds, changeCount, keyCount, backupCount),
                        workers.stream())
                .anyMatch(count -> count < 1)) {
            System.err.println(
                    "--size, --rounds, --cutovers, --window, --changes, --keys, --backups and --workers must be at least 1.");
            return ExitCode.USAGE;
        }
        ShardKey newKey;
        try {
            newKey = ShardKey.parse(key);
        } catch (IllegalArgumentException invalid) {
            System.err.println(invalid.getMessage());
            return ExitCode.USAGE;
        }
        if (loadInto != null) {
            try (MongoClient client = MongoClients.create(loadInto)) {
                new DataSet(megabytes).load(client);
            }
            return ExitCode.OK;
        }
        Programs programs = Programs.find(!peersOnly);
        System.out.println(Report.heading(cluster(), programs));
        if (!peersOnly
                && !Set.of(Job.RESHARD, Job.CUTOVER, Job.HEAVY, Job.LISTING, Job.S3)
                        .containsAll(jobs)) {
            warmUp(programs);
        }
        if (Stream.of(Job.BACKUP, Job.RESTORE, Job.VERIFY).anyMatch(jobs::contains)) {
            Results results = measure(programs, megabytes, jobs);
            System.out.println(Report.measurements(new DataSet(megabytes), results));
            System.out.println(Targets.table(results));
        }
        if (jobs.contains(Job.SMALL)) {
            Results results = measure(programs, SMALL_MB, Set.of(Job.BACKUP, Job.RESTORE));
            System.out.println(Report.measurements(new DataSet(SMALL_MB), results));
        }
        if (!peersOnly && jobs.contains(Job.S3)) {
            System.out.println(S3Contest.run(programs, cluster(), new DataSet(megabytes), rounds));
        }
        if (!peersOnly && encrypts()) {
            System.out.println(new EncryptionContest(programs, cluster(), rounds)
                    .run(new DataSet(megabytes), jobs.contains(Job.ENCRYPT), jobs.contains(Job.DECRYPT)));
        }
        if (!peersOnly) {
            changes(programs);
        }
        if (jobs.contains(Job.LISTING) && !peersOnly) {
            Path parent = directory == null ? Path.of(System.getProperty("java.io.tmpdir")) : directory;
            System.out.println(new ListingContest(programs, parent, rounds, backupCount).run());
        }
        return reshard(new ReshardContest(programs, cluster(), newKey, route));
    }

    private void changes(Programs programs) throws IOException, InterruptedException {
        if (jobs.contains(Job.INCREMENTAL)) {
            System.out.println(new IncrementalContest(programs, cluster(), rounds).run(megabytes));
        }
        if (jobs.contains(Job.LAYERED)) {
            OrderWriter.Pace pace = (scattered ? OrderWriter.Pace.SCATTERED : OrderWriter.Pace.HEAVY).halved();
            System.out.println(
                    new LayeredContest(programs, cluster(), rounds, windowSeconds).run(new DataSet(megabytes), pace));
        }
        if (jobs.contains(Job.REPLAY)) {
            System.out.println(new ReplayContest(programs, replicaSet(), rounds).run(fewOrders(), changeCount));
        }
        if (jobs.contains(Job.KEYS)) {
            System.out.println(new KeysContest(programs, replicaSet(), keyCount).run());
        }
    }

    private boolean encrypts() {
        return jobs.contains(Job.ENCRYPT) || jobs.contains(Job.DECRYPT);
    }

    private DataSet fewOrders() {
        return new DataSet(Math.min(megabytes, FEW_MB)).ordersOnly();
    }

    private int reshard(ReshardContest contest) throws IOException, InterruptedException {
        DataSet orders = new DataSet(megabytes).ordersOnly();
        List<ReshardRun> all = new ArrayList<>();
        if (jobs.contains(Job.RESHARD)) {
            List<ReshardRun> runs = contest.besideNative(orders, rounds, !peersOnly);
            System.out.println(new ReshardReport(orders, contest.key(), runs).besideNative());
            all.addAll(runs);
        }
        if (jobs.contains(Job.CUTOVER) && !peersOnly) {
            DataSet few = fewOrders();
            List<ReshardRun> cutovers = contest.cutovers(few, cutoverCount);
            System.out.println(new ReshardReport(few, contest.key(), cutovers).cutovers());
            all.addAll(cutovers);
        }
        if (jobs.contains(Job.HEAVY) && !peersOnly) {
            OrderWriter.Pace pace = scattered ? OrderWriter.Pace.SCATTERED : OrderWriter.Pace.HEAVY;
            ReshardRun heavy = contest.underHeavyWrites(orders, pace);
            System.out.println(new ReshardReport(orders, contest.key(), List.of(heavy)).underHeavyWrites(pace));
            all.add(heavy);
        }
        if (all.stream()
                .anyMatch(run -> run.command().equals(ReshardContest.RESHARD)
                        && run.writes().lost() > 0)) {
            throw new ShardkitException("A run lost acknowledged writes: see the last column.");
        }
        return ExitCode.OK;
    }

    private void warmUp(Programs programs) throws IOException, InterruptedException {
        try (var source = new MeasuredCluster(cluster())) {
            var data = new DataSet(SMALL_MB);
            data.load(source.client());
            new Contest(programs, data, source, 1, true).warmUp();
            if (encrypts()) {
                new EncryptionContest(programs, cluster(), 1).warmUp(source);
            }
        }
    }

    private Results measure(Programs programs, int size, Set<Job> chosen) throws IOException, InterruptedException {
        try (var source = new MeasuredCluster(cluster())) {
            var data = new DataSet(size);
            data.load(source.client());
            var contest = new Contest(programs, data, source, rounds, !peersOnly);
            if (chosen.contains(Job.BACKUP)) {
                contest.backups();
            }
            if (chosen.contains(Job.RESTORE)) {
                contest.restores(cluster(), workers);
            }
            if (chosen.contains(Job.VERIFY) && !peersOnly) {
                contest.verifications();
            }
            return contest.results();
        }
    }

    private SandboxSpec cluster() {
        return timed(SandboxSpec.sharded(3));
    }

    private SandboxSpec replicaSet() {
        return timed(SandboxSpec.replicaSet());
    }

    private SandboxSpec timed(SandboxSpec topology) {
        SandboxSpec spec = topology.withVersion(SandboxSpec.DEFAULT_VERSION).withCacheGb(1);
        return directory == null ? spec : spec.withDirectory(directory);
    }
}
