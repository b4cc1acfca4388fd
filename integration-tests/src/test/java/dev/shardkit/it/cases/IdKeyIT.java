package dev.shardkit.it.cases;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;
import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.bson.IdKey;
import dev.shardkit.bson.Value;
import dev.shardkit.it.Raw;
import dev.shardkit.it.cluster.Clusters;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Layers replace documents by the key of their {@code _id}, so it must take as equal just what the server does. */
@Tag(Clusters.MAIN_PATH)
class IdKeyIT {
    @RegisterExtension
    final Scratch scratch = new Scratch();

    @Test
    void theServerRefusesAsDuplicatesExactlyTheIdsWhoseKeyCameBefore() {
        Db db = scratch.database(Clusters.standalone());
        // Wrapped, since an _id cannot be of every type.
        List<BsonDocument> documents = Values.generate(2, 4000).stream()
                .map(value -> doc("_id", doc("v", value)))
                .toList();
        db.cluster()
                .client()
                .getDatabase(db.name())
                .runCommand(doc("insert", "ids", "documents", documents, "ordered", false));

        Set<ByteBuffer> keys = new HashSet<>();
        assertThat(db.collection("ids")
                        .find(RawBsonDocument.class)
                        .map(Raw::new)
                        .into(new HashSet<>()))
                .hasSizeBetween(1000, documents.size() - 1000)
                .isEqualTo(documents.stream()
                        .filter(each -> keys.add(
                                ByteBuffer.wrap(IdKey.of(0, Value.of(raw(each)).id()))))
                        .map(Raw::new)
                        .collect(Collectors.toSet()));
    }
}
