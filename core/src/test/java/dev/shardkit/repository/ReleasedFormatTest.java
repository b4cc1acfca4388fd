package dev.shardkit.repository;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.bson.Batch;
import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.Kind;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Selection;
import dev.shardkit.export.Export;
import dev.shardkit.export.ExportRequest;
import dev.shardkit.export.Format;
import dev.shardkit.history.Moment;
import dev.shardkit.routing.Key;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.support.JobListener;
import dev.shardkit.verify.Verify;
import dev.shardkit.verify.VerifyRequest;
import java.io.ByteArrayOutputStream;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Repositories that format 1 wrote. They are never made again: every later release has to read them as they are. */
class ReleasedFormatTest {
    @Test
    void formatOneOpensWhole() throws URISyntaxException {
        String location = Path.of(getClass().getResource("/format-1").toURI()).toString();
        StoredBackup backup =
                Repository.using(location, repository -> repository.open(null)).block();
        Map<String, StoredCollection> byName = backup.collections().stream()
                .collect(Collectors.toMap(stored -> stored.name().collection(), Function.identity()));
        Function<StoredCollection, List<RawBsonDocument>> documents = stored -> Repository.using(
                        location,
                        repository -> repository
                                .read(stored)
                                .concatMapIterable(Batch::documents)
                                .collectList())
                .block();

        assertThat(Verify.run(VerifyRequest.of(location), JobListener.SILENT)
                        .block()
                        .tally()
                        .documents())
                .isEqualTo(305);
        assertThat(backup.manifest().origin().version()).isEqualTo("7.0.34");
        assertThat(backup.manifest().selection()).isEqualTo(Selection.including("fixture"));
        assertThat(byName).containsOnlyKeys("orders", "log", "readings", "empty", "dear", "large");

        Definition orders = byName.get("orders").definition();
        assertThat(documents.apply(byName.get("orders")))
                .containsExactlyInAnyOrderElementsOf(IntStream.range(0, 300)
                        .mapToObj(n -> RawBsonDocument.parse(
                                "{_id: %d, n: %1$d, total: {$numberDecimal: '%1$d.50'}}".formatted(n)))
                        .toList());
        assertThat(orders.indexes())
                .extracting(Definition::nameOf)
                .containsExactlyInAnyOrder("_id_", "n_1", "total_-1");
        assertThat(orders.sharding().key()).isEqualTo(ShardKey.parse("n"));
        assertThat(orders.sharding().unique()).isTrue();
        assertThat(orders.sharding().zones()).hasToString("[eu from {\"n\": 100} to {\"n\": 200}]");
        assertThat(orders.sharding().layout().owner(Key.ofBound(raw(doc("n", 150)))))
                .isEqualTo("s1");

        assertThat(documents.apply(byName.get("log")))
                .extracting(entry -> Documents.number(entry, "_id"))
                .containsExactly(3L, 1L, 2L);
        assertThat(Documents.text(documents.apply(byName.get("large")).get(0), "text"))
                .hasSize(1_500_000);
        assertThat(byName.get("readings").definition().kind()).isEqualTo(Kind.TIMESERIES);
        assertThat(byName.get("empty").definition().options().toJson())
                .isEqualTo("{\"validator\": {\"x\": {\"$type\": \"int\"}}}");
        assertThat(byName.get("dear").definition().options().toJson())
                .isEqualTo("{\"viewOn\": \"orders\", \"pipeline\": [{\"$sort\": {\"total\": -1, \"n\": 1}}]}");
        assertThat(documents.apply(backup.accounts(Namespace.USERS)))
                .extracting(user -> Documents.text(user, "_id"))
                .containsExactly("fixture.reader");
        assertThat(documents.apply(backup.accounts(Namespace.ROLES)))
                .extracting(role -> Documents.text(role, "_id"))
                .containsExactly("fixture.clerk");
    }

    @Test
    void formatOneGivesEachLinkOfAChain() throws URISyntaxException {
        String location =
                Path.of(getClass().getResource("/format-1-layers").toURI()).toString();
        List<Manifest> chain =
                Repository.using(location, Repository::list).block().backups();
        BiFunction<Integer, String, List<String>> lines = (link, collection) -> {
            ByteArrayOutputStream out = new ByteArrayOutputStream();
            ExportRequest request = ExportRequest.of(location, new Namespace("fixture", collection))
                    .withBackup(chain.get(link).id())
                    .withFormat(Format.RELAXED);
            Export.run(request, out, JobListener.SILENT).block();
            return out.toString(UTF_8).replace("\"", "").lines().toList();
        };

        assertThat(chain).extracting(Manifest::layered).containsExactly(false, true, true);
        assertThat(chain.get(2).chain().parent()).isEqualTo(chain.get(1).id());
        assertThat(chain.get(2).chain().uses())
                .containsExactlyInAnyOrder(chain.get(0).id(), chain.get(1).id());
        assertThat(Verify.run(VerifyRequest.of(location), JobListener.SILENT)
                        .block()
                        .tally()
                        .documents())
                .isEqualTo(10);
        assertThat(lines.apply(0, "orders")).hasSize(5);
        assertThat(lines.apply(1, "orders"))
                .containsExactlyInAnyOrder("{_id:2,n:2,paid:true}", "{_id:3,n:3}", "{_id:4,n:4}");
        assertThat(lines.apply(2, "orders"))
                .containsExactlyInAnyOrder(
                        "{_id:1.0,n:1}", "{_id:2,n:2,paid:true}", "{_id:2,n:9}", "{_id:3,n:3}", "{_id:4,n:4}");
        assertThat(lines.apply(1, "log")).containsExactly("{_id:3}", "{_id:1,tags:[a,b]}", "{_id:2}");
        assertThat(lines.apply(2, "log")).containsExactly("{_id:1,tags:[a,b]}", "{_id:2}", "{_id:0}");
        assertThat(lines.apply(2, "readings"))
                .containsExactly("{at:{$date:1970-01-01T00:00:01Z},_id:1}", "{at:{$date:1970-01-01T00:00:02Z},_id:2}");
        assertThat(lines.apply(2, "same")).containsExactly("{_id:1}");
    }

    /** A full backup, an incremental one and a recording, under two passphrases of different costs. */
    @ParameterizedTest
    @ValueSource(strings = {"correct horse", "se\u0301same \u5bc6"})
    void encryptedFormatOneOpensWithEachPassphrase(String passphrase) throws URISyntaxException {
        Location location = Location.of(
                        Path.of(getClass().getResource("/format-1-encrypted").toURI())
                                .toString())
                .withPassphrase(passphrase);
        Function<ExportRequest, byte[]> export = request -> {
            ByteArrayOutputStream out = new ByteArrayOutputStream();
            Export.run(request, out, JobListener.SILENT).block();
            return out.toByteArray();
        };
        ExportRequest orders =
                ExportRequest.of(location, new Namespace("fixture", "orders")).withFormat(Format.RELAXED);
        byte[] noise = new byte[70_000];
        new Random(1).nextBytes(noise);

        assertThat(Passphrases.list(location).block().entries())
                .extracting(Passphrases.Entry::cost)
                .containsExactly(new KeyCost(32, 2), new KeyCost(19, 3));
        assertThat(new String(export.apply(orders), UTF_8)).hasLineCount(99).doesNotContain(":0}", ":100}");
        assertThat(new String(export.apply(orders.withAt(Moment.LATEST)), UTF_8))
                .hasLineCount(100)
                .contains(":100}");
        byte[] large = export.apply(
                ExportRequest.of(location, new Namespace("fixture", "large")).withFormat(Format.BSON));
        assertThat(new RawBsonDocument(large).getBinary("noise").getData()).isEqualTo(noise);
    }
}
