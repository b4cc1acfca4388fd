package dev.shardkit.history;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.Kind;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Selection;
import dev.shardkit.changes.Change;
import dev.shardkit.changes.Times;
import dev.shardkit.repository.Origin;
import dev.shardkit.repository.Recording;
import dev.shardkit.repository.StoredCollection;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.bson.BsonTimestamp;
import org.junit.jupiter.api.Test;

/** Orders of events that depend on timing or failure. The backup holds db.c with UUID 1. */
class LineageTest {
    private static final Namespace NAME = Namespace.parse("db.c");

    private int second;

    @Test
    void aBackupDuringMovePrimaryKeepsItsCollection() {
        Lineage lineage = after("7.0.34", event("create", "c", 2));
        lineage.apply(event("drop", "c", 1));

        assertThat(lineage.target(event("insert", "c", 2), name -> true)).isEqualTo(NAME);
        lineage.apply(event("drop", "c", 2));
        assertThat(lineage.contents()).isEmpty();
    }

    @Test
    void aMovePrimaryThatFailsDropsOnlyItsCopy() {
        Lineage lineage = after("7.0.34");
        lineage.apply(event("create", "c", 2));
        lineage.apply(event("drop", "c", 2));

        assertThat(lineage.contents()).hasSize(1);
        lineage.apply(event("drop", "c", 1));
        assertThat(lineage.contents()).isEmpty();
    }

    @Test
    void laterServersShowNoFalseDrop() {
        Lineage lineage = after("8.0.23");
        lineage.apply(event("create", "c", 2));
        lineage.apply(event("drop", "c", 2));

        assertThat(lineage.contents()).isEmpty();
    }

    @Test
    void writesToAReshardedCollectionCanComeBeforeItsEvent() {
        Lineage lineage = after("7.0.34", event("create", "system.resharding." + new UUID(0, 1), 2));

        assertThat(lineage.target(event("insert", "c", 2), name -> true)).isEqualTo(NAME);
    }

    @Test
    void aWriteThatFitsNoCollectionIsNeverPassedOver() {
        Lineage lineage = after("7.0.34");

        assertThatThrownBy(() -> lineage.target(event("insert", "c", 9), name -> true))
                .hasMessageContaining("--exclude");
        assertThat(lineage.target(event("insert", "c", 9), name -> false)).isNull();
        assertThat(lineage.target(event("insert", "tmp.agg_out.x", 9), name -> true))
                .isNull();
    }

    @Test
    void anUnknownChangeSpoilsItsCollection() {
        for (Change change : List.of(
                event("truncate", "c", 1),
                Events.event(new BsonTimestamp(9, 0), "modify", "c", 1, "operationDescription", doc("novel", 1)))) {
            Lineage lineage = after("8.0.23");
            lineage.apply(change);

            assertThat(lineage.flaws()).containsOnlyKeys(NAME);
        }
    }

    private Change event(String type, String collection, int uuid) {
        return Events.event(new BsonTimestamp(++second, 0), type, collection, uuid);
    }

    private static Lineage after(String version, Change... beforeBackup) {
        Origin origin = Events.origin(version);
        Lineage lineage = new Lineage(new Recording(
                "id", origin, Selection.ALL, Times.EARLIEST, Times.LATEST, Times.LATEST, null, null, 0, 0, 0));
        Stream.of(beforeBackup).forEach(lineage::apply);
        Definition definition = new Definition(NAME, Kind.COLLECTION, raw(doc()), List.of(), null, false);
        lineage.rebase(origin, Selection.ALL, List.of(StoredCollection.empty(definition, Events.uuid(1))));
        return lineage;
    }
}
