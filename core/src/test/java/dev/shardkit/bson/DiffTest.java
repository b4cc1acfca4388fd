package dev.shardkit.bson;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.Test;

/** Edits are made to plain documents and written down as the server's diffs, which must then give the same bytes. */
class DiffTest {
    private static final List<String> NAMES = List.of("a", "b", "0", "1", "a.b", "", "s", "u", "d", "l", "$x", "é");

    @Test
    void givesWhatTheEditsGive() {
        for (int seed = 0; seed < 2000; seed++) {
            Random random = new Random(seed);
            BsonDocument model = document(random, 3);
            Value applied = value(model);
            List<BsonDocument> diffs = new ArrayList<>();
            for (int step = 0; step < 5; step++) {
                diffs.add(edit(model, random));
                applied = apply(diffs.get(step), applied);
                assertThat(applied).as("seed %s, after %s", seed, diffs).isEqualTo(value(model));
            }
            // A backup can already hold a transaction whose events come after it.
            for (BsonDocument diff : diffs.subList(random.nextInt(diffs.size()), diffs.size())) {
                applied = apply(diff, applied);
            }
            assertThat(applied)
                    .as("seed %s, repeating the last of %s", seed, diffs)
                    .isEqualTo(value(model));
        }
    }

    @Test
    void changesOnlyTheFirstOfFieldsWithOneName() {
        RawBsonDocument twice =
                new RawBuilder().putAll(doc("a", 1)).putAll(doc("a", 2)).build();

        assertThat(apply(doc("u", doc("a", 3)), Value.of(twice)))
                .isEqualTo(Value.of(
                        new RawBuilder().putAll(doc("a", 3)).putAll(doc("a", 2)).build()));
    }

    @Test
    void rewritesTheEndOfABinaryColumn() {
        Value column = value(doc("c", new BsonBinary((byte) 7, new byte[] {1, 2, 3})));
        BsonDocument diff = doc("b", doc("c", doc("o", 2, "d", new BsonBinary(new byte[] {8, 9}))));

        assertThat(apply(diff, column)).isEqualTo(value(doc("c", new BsonBinary((byte) 7, new byte[] {1, 2, 8, 9}))));
    }

    @Test
    void refusesAFormThatItDoesNotKnow() {
        assertThatThrownBy(() -> apply(doc("x", doc("a", 1)), value(doc("a", 0))))
                .hasMessageContaining("later release");
        assertThatThrownBy(() -> Diff.apply(value(doc("$set", doc("a", 1))), value(doc())))
                .hasMessageContaining("$set");
    }

    private static BsonDocument edit(BsonDocument document, Random random) {
        BsonDocument deleted = doc();
        BsonDocument updated = doc();
        BsonDocument inserted = doc();
        BsonDocument nested = doc();
        List<String> names = new ArrayList<>(NAMES);
        Collections.shuffle(names, random);
        for (String name : names.subList(0, random.nextInt(7))) {
            BsonValue old = document.get(name);
            BsonValue fresh = any(random, 2);
            int choice = old == null ? 0 : random.nextInt(6);
            if (choice == 0) {
                document.remove(name);
                document.put(name, copy(fresh));
                inserted.put(name, fresh);
            } else if (choice == 1) {
                document.remove(name);
                deleted.put(name, BsonBoolean.FALSE);
            } else if (choice > 2 && (old.isDocument() || old.isArray())) {
                nested.put("s" + name, edit(old, random));
            } else {
                document.put(name, copy(fresh));
                updated.put(name, fresh);
            }
        }
        BsonDocument diff = doc("d", deleted, "u", updated, "i", inserted);
        diff.values().removeIf(section -> section.asDocument().isEmpty());
        diff.putAll(nested);
        return diff;
    }

    private static BsonDocument edit(BsonValue container, Random random) {
        if (container.isDocument()) {
            return edit(container.asDocument(), random);
        }
        BsonArray array = container.asArray();
        BsonDocument diff = doc("a", true);
        boolean cut = !array.isEmpty() && random.nextInt(4) == 0;
        if (cut) {
            array.subList(random.nextInt(array.size()), array.size()).clear();
            diff.put("l", new BsonInt32(array.size()));
        }
        int end = cut ? array.size() : array.size() + random.nextInt(12);
        for (int index = random.nextInt(3); index < end; index += 1 + random.nextInt(6)) {
            while (array.size() <= index) {
                array.add(BsonNull.VALUE);
            }
            if (array.get(index).isDocument() || array.get(index).isArray()) {
                diff.put("s" + index, edit(array.get(index), random));
            } else {
                BsonValue fresh = any(random, 1);
                array.set(index, copy(fresh));
                diff.put("u" + index, fresh);
            }
        }
        return diff;
    }

    private static BsonValue any(Random random, int depth) {
        return switch (random.nextInt(depth == 0 ? 3 : 7)) {
            case 0 -> new BsonInt32(random.nextInt());
            case 1 -> new BsonString("x".repeat(random.nextInt(9)));
            case 2 -> BsonNull.VALUE;
            case 3, 4 -> document(random, depth - 1);
            default ->
                new BsonArray(Stream.generate(() -> any(random, depth - 1))
                        .limit(random.nextInt(5))
                        .toList());
        };
    }

    private static BsonDocument document(Random random, int depth) {
        BsonDocument document = doc();
        for (int left = random.nextInt(7); left > 0; left--) {
            document.put(NAMES.get(random.nextInt(NAMES.size())), any(random, depth));
        }
        return document;
    }

    private static BsonValue copy(BsonValue value) {
        return doc("", value).clone().get("");
    }

    private static Value apply(BsonDocument diff, Value document) {
        return Diff.apply(value(doc("$v", 2, "diff", diff)), document);
    }

    private static Value value(BsonDocument document) {
        return Value.of(raw(document));
    }
}
