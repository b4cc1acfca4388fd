package dev.shardkit.reshard;

import static dev.shardkit.bson.Documents.doc;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Connection;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.Tls;
import dev.shardkit.support.JobListener;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;
import org.bson.BsonDocument;
import org.bson.BsonString;

/**
 * The watchdog process. It reads its orders from the job, and then a line for each renewal of the lease. When the lines
 * pause, it ends any cut-over whose lease runs out; when the pipe closes, it does so at once, and exits.
 */
final class WatchdogMain {
    static final String READY = "ready";

    private static final Duration SILENCE = Duration.ofMillis(1500);
    private static final int TRIES = 200;

    private WatchdogMain() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        BufferedReader pipe = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        BsonDocument orders = BsonDocument.parse(pipe.readLine());
        orders.getDocument("properties")
                .forEach((name, value) ->
                        System.setProperty(name, value.asString().getValue()));
        BlockingQueue<Boolean> alive = new LinkedBlockingQueue<>();
        new Thread(() -> {
                    try {
                        pipe.lines().forEach(line -> alive.add(true));
                    } finally {
                        alive.add(false);
                    }
                })
                .start();
        System.out.println(READY);
        Boolean sign;
        do {
            sign = alive.poll(SILENCE.toMillis(), TimeUnit.MILLISECONDS);
            if (!Objects.equals(sign, true)) {
                recover(orders, sign != null);
            }
        } while (!Objects.equals(sign, false));
        System.exit(0);
    }

    static String orders(Connection connection, Namespace name, String token) {
        BsonDocument properties = doc();
        System.getProperties().stringPropertyNames().stream()
                .filter(property -> property.matches("(javax?|jdk|sun)\\.(net|security|tls|naming)\\..*"))
                .forEach(property -> properties.putAll(doc(property, System.getProperty(property))));
        Tls tls = connection.tls();
        Connection.Login login = connection.shardLogin();
        return doc(
                        "ns", name.toString(),
                        "token", token,
                        "properties", properties,
                        "uri", connection.uri(),
                        "caFile", Objects.toString(tls.caFile(), null),
                        "keyFile", Objects.toString(tls.certificateKeyFile(), null),
                        "keyPassword", tls.keyPassword(),
                        "shardLogin", login == null ? null : List.of(login.user(), login.password(), login.database()))
                .toJson();
    }

    private static void recover(BsonDocument orders, boolean dead) {
        Namespace name = Namespace.parse(Documents.text(orders, "ns"));
        Predicate<Job> ours = job -> dead && job.token().equals(Documents.text(orders, "token"));
        Cluster.using(
                        connection(orders),
                        cluster -> new Recovery(cluster, name, new Tracker(JobListener.SILENT)).run(ours))
                .retryWhen(Faults.retry(TRIES, error -> true).maxBackoff(Duration.ofSeconds(2)))
                .onErrorComplete()
                .toFuture()
                .join();
    }

    private static Connection connection(BsonDocument orders) {
        Function<String, Optional<String>> field =
                name -> Optional.ofNullable(orders.getString(name, null)).map(BsonString::getValue);
        List<String> login = Documents.strings(orders, "shardLogin");
        return new Connection(
                Documents.text(orders, "uri"),
                new Tls(
                        field.apply("caFile").map(Path::of).orElse(null),
                        field.apply("keyFile").map(Path::of).orElse(null),
                        field.apply("keyPassword").orElse(null)),
                login.isEmpty() ? null : new Connection.Login(login.get(0), login.get(1), login.get(2)));
    }
}
