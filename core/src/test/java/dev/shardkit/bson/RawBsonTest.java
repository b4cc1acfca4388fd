package dev.shardkit.bson;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.Test;

class RawBsonTest {
    @Test
    void arrayElementsAreNumberedAsTheDriverNumbersThem() {
        List<BsonDocument> documents =
                IntStream.range(0, 1200).mapToObj(i -> doc("n", i)).toList();
        RawBuilder built = new RawBuilder(16).putAll(doc("insert", "c"));
        int array = built.startArray("documents");
        for (int i = 0; i < documents.size(); i++) {
            Value document = Value.of(raw(documents.get(i)));
            built.addElement(i, document.bytes(), document.at());
        }
        built.endArray(array);

        assertThat(Documents.same(built.build(), raw(doc("insert", "c", "documents", documents))))
                .isTrue();
    }

    @Test
    void editsKeepRepeatedNamesAndTheOrderOfFields() {
        RawBsonDocument repeated = new RawBuilder()
                .putAll(doc("a", 1, "x", 0))
                .putAll(doc("a", 2L))
                .build();

        RawBsonDocument edited = Documents.with(Documents.without(repeated, "x"), "z", BsonBoolean.TRUE);

        assertThat(Value.of(edited).fields()).extracting(Value.Field::name).containsExactly("a", "a", "z");
        assertThat(Value.of(edited).fields())
                .extracting(field -> field.value().type())
                .containsExactly(Types.INT32, Types.INT64, Types.BOOLEAN);
        assertThat(Documents.same(raw(doc("a", 1, "b", 2)), raw(doc("b", 2, "a", 1))))
                .isFalse();
    }

    @Test
    void aReplyBecomesABatchAndIsFilteredInPlace() {
        List<BsonDocument> documents = IntStream.range(0, 50)
                .mapToObj(i -> doc("_id", i, "pad", "x".repeat(i)))
                .toList();
        Batch batch = Batch.takeOver(
                Value.of(raw(doc("ns", "a.b", "batch", documents))).get("batch"));

        assertThat(batch.documents()).isEqualTo(documents);
        assertThat(batch.retain(document -> document.size() % 2 == 0).documents())
                .isEqualTo(documents.stream()
                        .filter(document -> raw(document).getByteLength() % 2 == 0)
                        .toList());
    }

    @Test
    void aTallyIgnoresOrderAndSplitsButNotContentOrRepeats() {
        List<BsonDocument> documents = new ArrayList<>(
                IntStream.range(0, 100).mapToObj(i -> doc("_id", i)).toList());
        Tally whole = Tally.of(Batch.of(documents));
        Collections.shuffle(documents, new Random(1));

        assertThat(Tally.of(Batch.of(documents.subList(0, 37))).plus(Tally.of(Batch.of(documents.subList(37, 100)))))
                .isEqualTo(whole);
        documents.set(0, documents.get(1));
        assertThat(Tally.of(Batch.of(documents)).digest()).isNotEqualTo(whole.digest());
    }
}
