package dev.shardkit.it.cases;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.model.Filters;
import com.mongodb.client.model.ReplaceOptions;
import com.mongodb.client.model.Updates;
import dev.shardkit.history.Moment;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.SandboxCluster;
import dev.shardkit.it.faults.Launched;
import dev.shardkit.it.faults.Repeating;
import dev.shardkit.it.faults.Setup;
import dev.shardkit.sandbox.SandboxSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The recording under kills, outages and damage. */
class FollowIT {
    @RegisterExtension
    final Scratch scratch = new Scratch();

    @Test
    void survivesKillsAndASecondFollower() {
        Db db = scratch.database(Clusters.twoShards());
        PointInTimeIT.shardInTwo(db, "log", "_id", 0);
        db.insert("log", "{_id: -1, all: []}", "{_id: 1, all: []}");
        Repo repo = scratch.backup(db);
        List<Object> command = List.of(
                "follow", "--uri", db.cluster().uri(), "--repo", repo.folder(), "--include", db.name(), "--json");
        AtomicInteger next = new AtomicInteger(2);
        Runnable write = () -> {
            db.collection("log").updateOne(Filters.eq(next.get() % 2 * 2 - 1), Updates.push("all", next.get()));
            db.insert("log", "{_id: " + next.incrementAndGet() + "}");
            LockSupport.parkNanos(10_000_000);
        };
        try (Launched killed = Launched.shardkit(command);
                Launched stopped = Launched.shardkit(command)) {
            try (Repeating writes = new Repeating(write)) {
                writes.awaitNext();
                String time = Following.now(db);
                killed.await(() -> recordings(repo).size() == 2 && reaches(repo, time));
                killed.kill();
                writes.awaitNext();
            }
            stopped.signal("TERM");
            assertThat(stopped.result().succeeded().json().getNumber("changes").intValue())
                    .isPositive();
        }
        repo.verify(db, "--at", "latest").succeeded();

        try (Launched killed = Launched.shardkit(command);
                Repeating writes = new Repeating(write)) {
            killed.await(() -> recordings(repo).size() == 3);
            killed.kill();
            writes.awaitNext();
        }
        new Following(repo, db).close();
        repo.verify(db, "--at", "latest", "--changes").succeeded();
        BsonDocument listed = repo.run("list", "--json").succeeded().json();
        assertThat(listed.getArray("ranges")).hasSize(1);
        assertThat(listed.getArray("gaps")).isEmpty();
    }

    @Test
    void sitsOutARestartAndRecordsLostHistoryAsAGap() {
        try (SandboxCluster cluster =
                Clusters.startPrivate(SandboxSpec.replicaSet().withParameter("syncdelay", 1))) {
            Db db = new Db(cluster, "shop");
            db.insert("orders", "{_id: 1}");
            Repo repo = scratch.backup(db);
            try (Following following = new Following(repo, db)) {
                cluster.sandbox().servers().get(0).restart().block();
                Setup.eventually()
                        .ignoreExceptions()
                        .until(() -> db.collection("orders")
                                .replaceOne(Filters.eq(1), BsonDocument.parse("{n: 2}"))
                                .wasAcknowledged());
                assertThat(following.said("gap")).isFalse();
            }
            repo.verify(db, "--at", "latest").succeeded();
            String end = text(
                    repo.run("list", "--json")
                            .json()
                            .getArray("ranges")
                            .get(0)
                            .asDocument()
                            .getDocument("to"),
                    "clusterTime");

            db.insert("orders", "{_id: 'lost'}");
            String lost = Following.now(db);
            overrunOplog(db, Moment.parse(lost).time());
            String unbased;
            String backup;
            try (Following following = new Following(repo, db)) {
                assertThat(following.said("There is a gap")).isTrue();
                assertThat(following.said("until a backup")).isTrue();
                db.insert("orders", "{_id: 3}");
                unbased = Following.now(db);
                db.insert("orders", "{_id: 4}");
                backup = text(repo.backup(db, "--json").succeeded().json().getDocument("backup"), "clusterTime");
                db.insert("orders", "{_id: 5}");
            }
            for (String time : List.of(lost, unbased)) {
                repo.run("verify", "--at", time)
                        .failed("cannot be restored", "oplog had lost", "--at " + end, "--at " + backup);
            }
            repo.run("verify", "--at", end).succeeded();
            repo.run("verify", "--at", backup).succeeded();
            repo.verify(db, "--at", "latest", "--changes").succeeded();
            assertThat(repo.run("list").succeeded().out())
                    .containsPattern("(?s)any time.*GAP: the oplog had lost.*any time");
        }
    }

    @Test
    void goesOnAfterAnEventThatTheServerCannotSend() {
        Db db = scratch.database(Clusters.replicaSet());
        db.insert("orders", "{_id: 0}");
        Repo repo = scratch.backup(db);
        try (Following following = new Following(repo, db)) {
            db.insert("orders", List.of(PointInTimeIT.large(7000, 16 << 20)));
            Setup.eventually().until(() -> following.said("too large"));
            db.insert("orders", "{_id: 1}");
        }
        repo.run("verify", "--at", "latest").failed("too large", "no backup to start from");
    }

    @Test
    @Tag(Clusters.LONG)
    void sitsOutAShardsRestartAndRecordsItsRemovalAsAGap() {
        try (SandboxCluster cluster = Clusters.startPrivate(SandboxSpec.sharded(2))) {
            Db db = new Db(cluster, "shop");
            PointInTimeIT.shardInTwo(db, "orders", "_id", 0);
            Repo repo = scratch.backup(db);
            try (Following following = new Following(repo, db)) {
                Setup.primary(cluster, "shard1").restart().block();
                Setup.primary(cluster, "shard1");
                db.collection("orders").insertOne(BsonDocument.parse("{_id: 1}"));
                assertThat(following.said("gap")).isFalse();
            }
            repo.verify(db, "--at", "latest").succeeded();

            db.insert("orders", "{_id: 2}");
            db.move("orders", "{_id: 0}", "{_id: {$maxKey: 1}}", "shard0");
            Setup.eventually()
                    .until(() -> text(db.admin().run("{removeShard: 'shard1'}"), "state")
                            .equals("completed"));
            new Following(repo, db).close();
            db.insert("orders", "{_id: 3}");
            new Following(repo, db).close();
            repo.run("verify", "--at", "latest").failed("shard1", "was removed");
        }
    }

    private static void overrunOplog(Db db, BsonTimestamp time) {
        var filler = new Db(db.cluster(), "filler").collection("filler");
        var oplog = new Db(db.cluster(), "local").collection("oplog.rs");
        Setup.eventually().pollInterval(Duration.ofMillis(500)).until(() -> {
            for (int round = 0; round < 8; round++) {
                filler.replaceOne(
                        Filters.eq(1),
                        new BsonDocument("bytes", new BsonBinary(new byte[(8 << 20) + round])),
                        new ReplaceOptions().upsert(true));
            }
            return oplog.find()
                            .projection(BsonDocument.parse("{ts: 1}"))
                            .first()
                            .getTimestamp("ts")
                            .compareTo(time)
                    > 0;
        });
    }

    @Test
    void neverRestoresOverMissingOrDamagedChanges() throws IOException {
        Db db = scratch.database(Clusters.replicaSet());
        db.insert("orders", "{_id: 0}");
        Repo repo = scratch.backup(db);
        List<Path> folders = new ArrayList<>();
        List<String> times = new ArrayList<>();
        for (int run = 1; run <= 3; run++) {
            db.insert("orders", "{_id: " + run + "}");
            times.add(Following.now(db));
            new Following(repo, db).close();
            recordings(repo).stream()
                    .filter(folder -> !folders.contains(folder))
                    .forEach(folders::add);
        }
        Db target = scratch.namesake(db, Clusters.standalone());
        Path middle = folders.get(1);
        for (Path file : List.of(middle.resolve("0"), middle.resolve("head"))) {
            byte[] good = Files.readAllBytes(file);
            byte[] flipped = good.clone();
            flipped[good.length - 3] ^= 1;
            byte[] other = Files.readAllBytes(folders.get(0).resolve(file.getFileName()));
            for (byte[] bad : Arrays.asList(flipped, new byte[0], other, null)) {
                Files.delete(file);
                if (bad != null) {
                    Files.write(file, bad);
                }
                repo.restore(target, "--at", times.get(2)).failed(file.toString());
                repo.run("verify", "--changes").failed(file.toString());
            }
            repo.run("verify", "--at", times.get(0)).succeeded();
            Files.write(file, good);
        }
        repo.run("verify", "--changes").succeeded();
        Files.move(middle, middle.resolveSibling("elsewhere"));
        repo.restore(target, "--at", times.get(2)).failed("recorded changes are missing");
        repo.run("verify", "--changes").failed(middle + " is missing");
        assertThat(repo.run("list").succeeded().out()).contains("GAP");
        assertThat(target.names()).isEmpty();
    }

    @Test
    void refusesTimesAndServersThatItCannotServe() {
        Db db = scratch.database(Clusters.replicaSet());
        db.insert("orders", "{_id: 0}");
        Repo repo = scratch.backup(db);
        repo.run("verify", "--at", "latest").failed("no recorded changes", "shardkit follow");
        repo.run("changes").failed("no recorded changes");
        repo.run("follow", "--uri", Clusters.standalone().uri()).failed("standalone");
        repo.run("follow", "--uri", db.cluster().uri(), "--include", "mistyped").failed("matches nothing");
        new Following(repo, db, db.ns("orders")).close();
        repo.run("verify", "--at", "latest").failed("no backup of a cluster and selection whose changes were recorded");

        Instant second = Instant.now().truncatedTo(ChronoUnit.SECONDS).plusSeconds(1);
        Setup.eventually().until(() -> Instant.now().isAfter(second));
        db.insert("orders", "{_id: 1}");
        new Following(repo, db).close();
        for (Object time : List.of(second, second.atOffset(ZoneOffset.ofHoursMinutes(5, 30)))) {
            assertThat(repo.run("verify", "--at", time).succeeded().out()).contains(second.toString(), "1 document");
        }
        repo.run("verify", "--at", "2020-01-01 10:00").wrongUsage("no time zone", "2020-01-01T10:00:00Z");
        repo.run("verify", "--at", "2020-01-01T10:00Z").failed("before backup", "nearest later");
        repo.run("verify", "--at", "2100-01-01T10:00Z").failed("no recorded changes lead up to it", "nearest earlier");
    }

    @Test
    void neverPassesTheEndOfOneRecordingForTheEndOfAll() {
        Db db = scratch.database(Clusters.replicaSet());
        db.insert("orders", "{_id: 0}");
        db.insert("logs", "{_id: 0}");
        Repo repo = scratch.backup(db);
        new Following(repo, db).close();
        try (Following narrower = new Following(repo, db, db.ns("logs"))) {
            db.insert("orders", "{_id: 1}");
        }

        repo.run("export", db.ns("orders"), "--at", "latest").failed("were recorded up to", "--at ");
        repo.run("export", db.ns("logs"), "--at", "latest").succeeded();
        repo.run("export", db.ns("other"), "--at", "latest").failed("The state at", "has no collection");
        repo.run("changes").succeeded().said("Searching what was recorded of", "except " + db.ns("logs"));
        repo.run("changes", "--since", "2100-01-01T00:00Z").failed("No changes were recorded in that time");
    }

    @Test
    void keepsADeploymentsRecordingWhenAnotherTakesItsAddress() {
        Repo repo;
        Following following;
        String time;
        int port;
        try (SandboxCluster first = Clusters.startPrivate(SandboxSpec.replicaSet())) {
            port = Integer.parseInt(first.sandbox().servers().get(0).address().replaceFirst(".*:", ""));
            Db db = new Db(first, "shop");
            db.insert("orders", "{_id: 'backed up'}");
            repo = scratch.backup(db);
            following = new Following(repo, db);
            db.insert("orders", "{_id: 'recorded'}");
            time = Following.now(db);
            Setup.eventually().until(() -> reaches(repo, time));
        }
        try (SandboxCluster second =
                        Clusters.startPrivate(SandboxSpec.replicaSet().withPort(port));
                following) {
            new Db(second, "shop").insert("orders", "{_id: 'foreign'}");
            Setup.eventually().until(() -> following.said("another deployment") && following.said("until a backup"));
        }

        assertThat(repo.run("export", "shop.orders", "--at", "latest")
                        .succeeded()
                        .out())
                .contains("backed up", "recorded")
                .doesNotContain("foreign");
    }

    private static boolean reaches(Repo repo, String time) {
        return repo.run("verify", "--at", time).exitCode() == 0;
    }

    private static List<Path> recordings(Repo repo) {
        try (Stream<Path> folders = Files.list(repo.folder().resolve("changes"))) {
            return folders.filter(folder -> Files.exists(folder.resolve("head")))
                    .toList();
        } catch (IOException noneYet) {
            return List.of();
        }
    }

    private static String text(BsonDocument document, String field) {
        return document.getString(field).getValue();
    }
}
