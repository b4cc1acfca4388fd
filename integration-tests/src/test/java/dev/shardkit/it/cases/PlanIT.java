package dev.shardkit.it.cases;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.mongodb.MongoCommandException;
import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Listed;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Connection;
import dev.shardkit.it.Cli;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.reshard.plan.Candidate;
import dev.shardkit.reshard.plan.Placement;
import dev.shardkit.reshard.plan.PlanRequest;
import dev.shardkit.reshard.plan.Planner;
import dev.shardkit.reshard.plan.Zones;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.routing.ZoneRange;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Mono;

/** {@code reshard plan}, and the layout that it chooses. */
@Tag(Clusters.SIDE_PATH)
class PlanIT {
    private static final int ORDERS = 30_000;

    @RegisterExtension
    static final Scratch SHARED = new Scratch();

    private static Db shop;

    @RegisterExtension
    final Scratch scratch = new Scratch();

    private final Db db = scratch.database(Clusters.threeShards());

    /** Too many orders to be read whole. Most are from one country. */
    @BeforeAll
    static void fill() {
        shop = SHARED.database(Clusters.threeShards()).withZones();
        shop.shard("orders", "{_id: 'hashed'}");
        shop.insert(
                "orders",
                ORDERS,
                i -> "{_id: %d, n: %1$d, customer: %d, country: '%s', %s tags: [1], pad: '%s'}"
                        .formatted(
                                i,
                                i * 7919 % 3000,
                                i % 5 < 3 ? "US" : "C" + i % 20,
                                i % 4 == 0 ? "" : "coupon: " + i + ",",
                                "x".repeat(40)));
        shop.index("orders", "{key: {customer: 1, tags: 1}, name: 'by tag'}");
    }

    @Test
    void withNoKeyItShowsThePresentLayout() {
        db.shard("zoned", "{k: 1}");
        db.insert("zoned", 30, i -> "{k: %d}".formatted(i));
        db.admin().run("{setAllowMigrations: '%s', allowMigrations: false}", db.ns("zoned"));
        db.zone("zoned", "{k: 0}", "{k: 10}", Db.EAST);
        db.insert("plain", "{}");

        assertThat(plan(db, "zoned").succeeded().out())
                .contains(
                        "30 documents",
                        "{\"k\": 1}",
                        "off for this collection",
                        Db.EAST + " from {\"k\": 0}",
                        "#".repeat(24));
        assertThat(plan(db, "plain").succeeded().out()).contains("it is not sharded");
        BsonDocument orders = plan(shop, "orders", "--json").succeeded().json();
        assertThat(numbers(orders, "documents")).isEqualTo(shop.countsByShard("orders"));
        assertThat(numbers(orders, "chunks")).allMatch(chunks -> chunks >= 1);
    }

    @Test
    @Tag(Clusters.MAIN_PATH)
    void keysAreComparedAndNothingIsChanged() {
        Set<String> before = shop.identities();
        Db config = new Db(shop.cluster(), "config");
        List<RawBsonDocument> judged;
        config.insert("settings", "{_id: 'chunksize', value: 1}");
        try {
            judged = Documents.list(
                    plan(
                                    shop,
                                    "orders",
                                    "--json --key {customer: 1} --key n --key country --key coupon:hashed --key tags")
                            .succeeded()
                            .json(),
                    "candidates");
        } finally {
            config.collection("settings").deleteOne(doc("_id", "chunksize"));
        }

        BsonDocument customer = judged.get(0);
        assertThat(Documents.flag(customer, "exact")).isFalse();
        assertThat(Documents.number(customer, "cardinality")).isBetween(2700L, 3300L);
        assertThat(customer.toJson()).contains("\"growth\": \"spread\"", "The index customer_1 is added");
        assertThat(customer.toJson().contains("upserts"))
                .isEqualTo(shop.cluster().version().startsWith("7."));
        assertThat(judged.get(1).toJson()).contains("\"growth\": \"rising\"", "hot shard");
        BsonDocument commonest = Documents.list(judged.get(2), "frequent").get(0);
        assertThat(commonest.toJson()).contains("{\"country\": \"US\"}", "\"jumbo\": true");
        assertThat(Documents.number(commonest, "documents")).isBetween(17_000L, 19_000L);
        assertThat(judged.get(2).toJson()).contains("1 jumbo chunk", "low cardinality", "uneven");
        assertThat(Documents.number(judged.get(3), "missing")).isBetween(6500L, 8500L);
        assertThat(judged.get(3).toJson()).contains("Range queries on coupon go to every shard");
        assertThat(judged)
                .extracting(each -> Documents.flag(each, "fits"))
                .containsExactly(true, true, true, true, false);
        assertThat(shop.identities()).isEqualTo(before);
    }

    @Test
    void whatCannotBeReshardedIsRefusedByName() {
        db.create("view", "viewOn: 'rows', pipeline: []");
        db.create("series", "timeseries: {timeField: 'at'}");
        db.create("capped", "capped: true, size: 4096");
        db.create("secret", "encryptedFields: {fields: []}");
        db.insert("rows", "{_id: 1, a: 1, b: {c: 1}}", "{_id: 2, a: 2, b: [{c: 1}]}");
        db.index("rows", "{key: {a: 1}, name: 'one each', unique: true}");

        Map.of(
                        "view",
                        "it is a view",
                        "series",
                        "time series",
                        "capped",
                        "is capped",
                        "secret",
                        "Queryable Encryption",
                        "system.views",
                        "system collection",
                        "row",
                        db.ns("rows"))
                .forEach((name, why) -> plan(db, name, "--key a").failed(db.ns(name), why));
        Cli.run("reshard", "plan", "a.b", "--uri", db.cluster().shardUri("shard0"))
                .failed("needs a sharded cluster");
        assertThat(plan(db, "rows", "--key b.c")
                        .failed("array", "_id 2", "unique index one each")
                        .out())
                .contains("refused");
        BsonDocument json = plan(db, "rows", "--json --key b.c").failed().json();
        assertThat(Documents.flag(json, "ok")).isFalse();
        assertThat(Documents.number(Documents.list(json, "candidates").get(0), "arrays"))
                .isOne();
    }

    @Test
    void zonesMustBeGivenAnewOrDropped() {
        db.shard("zoned", "{k: 1}");
        db.zone("zoned", "{k: 0}", "{k: 10}", Db.EAST);

        plan(db, "zoned", "--key a").failed(Db.EAST, "--zones none");
        plan(db, "zoned", "--key a --zones none").succeeded();
        plan(db, "zoned", "--key a --zones [{zone:'moon',min:{k:1},max:{k:2}}]")
                .failed("zone moon", "does not name the key's fields");
        plan(db, "zoned", "--key a --zones east").wrongUsage("is not a list of zone ranges");
        assertThat(plan(db, "zoned", "--key k").succeeded().out()).contains("has this key already");
    }

    @Test
    void applicationsStreamsAndExpiryAreWarnedOf() {
        db.shard("rows", "{_id: 'hashed'}");
        db.index("rows", "{key: {at: 1}, name: 'ttl', expireAfterSeconds: 60}");
        try (var theirs = db.collection("rows").watch().comment("search feed").cursor();
                var ours = db.collection("rows").watch().comment("shardkit").cursor()) {
            assertThat(List.of(theirs.getServerCursor(), ours.getServerCursor()))
                    .doesNotHaveDuplicates();

            assertThat(plan(db, "rows", "--key a").succeeded().out())
                    .contains("will end 1 change stream:", "search feed", "TTL", "--fence validator");
        }
    }

    @Test
    void anOplogThatHasLostTheLastSecondsIsRefused() {
        db.insert("rows", "{}");
        db.admin()
                .run(
                        "{configureFailPoint: 'failCommand', mode: 'alwaysOn', data: {failCommands: ['getMore'], errorCode: 286, namespace: 'admin.$cmd.aggregate'}}");
        try {
            plan(db, "rows", "--key a").failed("oplog", "replSetResizeOplog");
        } finally {
            db.admin().run("{configureFailPoint: 'failCommand', mode: 'off'}");
        }
    }

    @Test
    void theServersOwnReshardingIsWaitedFor() {
        db.shard("rows", "{_id: 1}");
        db.insert("rows", 10, i -> "{a: %d}".formatted(i));
        CompletableFuture<?> theirs = CompletableFuture.runAsync(
                () -> db.admin().run("{reshardCollection: '%s', key: {a: 1}, numInitialChunks: 1}", db.ns("rows")));
        BsonDocument begun = doc("_id", db.ns("rows"), "reshardingFields", doc("$exists", true));
        try {
            await().until(() ->
                    new Db(db.cluster(), "config").collection("collections").countDocuments(begun) > 0);
            plan(db, "rows", "--key a").failed("reshardCollection is running");
        } finally {
            db.admin().run("{abortReshardCollection: '%s'}", db.ns("rows"));
        }
        assertThatThrownBy(theirs::join).hasCauseInstanceOf(MongoCommandException.class);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            n                   | 0  | none
            country, _id        | 10 | none
            customer: hashed    | 0  | none
            customer: hashed    | 9  | none
            country:hashed, n   | 0  | none
            customer, n: hashed | 6  | [{zone: 'cases-west', min: {customer: MinKey}, max: {customer: 500}}]
            """)
    void theShadowIsSplitEvenlyAsPlanned(String key, int chunks, String zones) {
        Namespace shadow = Namespace.parse(db.ns("shadow"));
        db.create("shadow", "collation: {locale: 'fr'}");
        PlanRequest request = new PlanRequest(
                Namespace.parse(shop.ns("orders")), List.of(ShardKey.parse(key)), Zones.parse(zones), chunks);

        Candidate candidate =
                on(cluster -> Planner.plan(cluster, request)).candidates().get(0);
        BsonBinary uuid = on(cluster -> Listed.uuidOf(cluster, shadow));
        on(cluster ->
                Placement.apply(cluster, shadow, uuid, candidate).repeat(1).then());

        Db config = new Db(db.cluster(), "config");
        if (chunks > 0) {
            assertThat(config.collection("chunks").countDocuments(doc("uuid", uuid)))
                    .isEqualTo(chunks);
        }
        db.insert(
                "shadow",
                shop.collection("orders")
                        .find(BsonDocument.parse("{n: {$mod: [7, 0]}}"))
                        .into(new ArrayList<>()));
        db.assertEvenlySpread("shadow");
        assertThat(Documents.flag(db.admin().run("{balancerCollectionStatus: '%s'}", shadow), "balancerCompliant"))
                .isTrue();
        assertThat(config.collection("tags").find(doc("ns", shadow.toString())).map(tag -> ZoneRange.ofTag(raw(tag))))
                .containsExactlyElementsOf(candidate.zones());
        on(cluster -> Placement.clearZones(cluster, shadow));
        assertThat(config.collection("tags").countDocuments(doc("ns", shadow.toString())))
                .isZero();
    }

    private <T> T on(Function<Cluster, Mono<T>> work) {
        return Cluster.using(Connection.to(db.cluster().uri()), work).block();
    }

    /** @param options split at their spaces */
    private static Cli.Result plan(Db db, String collection, String... options) {
        return Cli.run(
                "reshard",
                "plan",
                db.ns(collection),
                "--uri",
                db.cluster().uri(),
                Stream.of(options).flatMap(words -> Stream.of(words.split(" "))).toList());
    }

    private static List<Long> numbers(BsonDocument plan, String field) {
        return Documents.list(plan, "shards").stream()
                .map(shard -> Documents.number(shard, field))
                .toList();
    }
}
