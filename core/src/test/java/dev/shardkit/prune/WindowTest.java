package dev.shardkit.prune;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.prune.Shelf.SHOP;
import static dev.shardkit.prune.Shelf.event;
import static dev.shardkit.prune.Shelf.hour;
import static dev.shardkit.prune.Shelf.window;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.shardkit.catalog.Selection;
import dev.shardkit.changes.Change;
import dev.shardkit.history.Moment;
import dev.shardkit.history.PointInTime;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.MemoryStore.Wire;
import dev.shardkit.repository.Repository;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.stream.IntStream;
import org.bson.BsonBinary;
import org.bson.BsonTimestamp;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;

/** What becomes of recordings. All these times are long past, so a window reaches back from the last of them. */
class WindowTest {
    private static final BsonBinary COPY = new BsonBinary(new UUID(0, 2));

    private final Shelf shelf = new Shelf();

    @Test
    void keepsTheBackupThatTheWindowStartsFromAndAllSince() {
        shelf.full(1);
        Manifest base = shelf.full(25);
        Manifest inside = shelf.full(45);
        List<String> recordings = shelf.record(0, 10, 20, 30, 40, 50);

        PruneResult result = shelf.prune(window(8));

        assertThat(shelf.backups()).containsExactly(base, inside);
        assertThat(PruneTest.reasons(result, base)).containsExactly(Reason.Rule.WINDOW_START);
        assertThat(shelf.recordings()).isEqualTo(recordings.subList(2, 5));
        shelf.assertTidy();
    }

    /** Histories with gaps, two followers, and renames that cannot be replayed. With no window, every time must stay. */
    @Test
    void everyTimeInTheWindowStaysRestorable() {
        int removed = 0;
        for (int seed = 0; seed < 30; seed++) {
            Random random = new Random(seed);
            Shelf history = new Shelf();
            random.ints(6, 0, 40).distinct().forEach(hour -> history.full(hour + 0.25));
            List<Change> renames = List.of(event(
                    "rename", "unseen", COPY, random.nextInt(40) + 0.1, "to", doc("db", "shop", "coll", "renamed")));
            for (int follower = 0; follower < 2; follower++) {
                history.record(
                        renames,
                        random.ints(4, 0, 40)
                                .distinct()
                                .sorted()
                                .asDoubleStream()
                                .toArray());
            }
            history.record(renames, 36, 38, 40);
            int hours = seed % 3 == 0 ? 40 : 1 + random.nextInt(25);
            List<BsonTimestamp> times = IntStream.range(40 - hours, 40)
                    .mapToObj(hour -> hour(hour + 0.5))
                    .filter(history::restorable)
                    .toList();

            PruneResult result = history.prune(hours == 40 ? Retention.ofLast(1) : window(hours));

            assertThat(times).as("seed %d", seed).allMatch(history::restorable);
            assertThat(hours < 40 || result.removedRecordings().isEmpty()).isTrue();
            history.assertTidy();
            removed += result.removedRecordings().size();
        }
        assertThat(removed).isGreaterThan(20);
    }

    @Test
    void withNoWindowTheRulesStillThinOutTheBackups() {
        shelf.full(0.5);
        Manifest base = shelf.full(2);
        shelf.full(3);
        Manifest afterGap = shelf.full(12);
        shelf.full(13);
        Manifest newest = shelf.full(14);
        shelf.record(1, 5);
        shelf.record(10, 20);

        shelf.prune(Retention.ofLast(1));

        assertThat(shelf.backups()).containsExactly(base, afterGap, newest);
        assertThat(shelf.recordings()).hasSize(2);
    }

    @Test
    void anOldBackupOfOneDatabaseDoesNotKeepRecordingsForEver() {
        Manifest once = shelf.full(1, SHOP, Selection.including("shop"));
        shelf.full(25);
        List<String> recordings = shelf.record(0, 10, 20, 30);

        assertThat(shelf.prune(window(2)).kept()).contains(once);
        assertThat(shelf.recordings()).isEqualTo(recordings.subList(2, 3));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "_shardkit.shadow.0123456789abcdef.01234567",
                "system.resharding.00000000-0000-0000-0000-000000000001",
                "orders"
            })
    void keepsTheStartOfACopyThatWasUnderWayAtTheBackup(String copy) {
        shelf.full(25);
        List<String> recordings = shelf.record(
                List.of(event("create", copy, COPY, 15), event("drop", copy, COPY, 35)), 0, 10, 20, 30, 40, 50, 60);

        shelf.prune(window(2));
        assertThat(shelf.recordings()).isEqualTo(recordings.subList(1, 6));

        shelf.full(45);
        shelf.prune(window(2));
        assertThat(shelf.recordings()).isEqualTo(recordings.subList(4, 6));
    }

    @Test
    void keepsTheLastRecordingAndOneThatASlowFollowerIsWriting() {
        List<String> recordings = shelf.record(0, 10, 20);
        shelf.full(100);
        Paused<Void> follower = Paused.before(
                "delete .*",
                wire -> Repository.using(
                        shelf.store().location(wire),
                        repository -> repository
                                .recordings()
                                .begin(SHOP, Selection.ALL, hour(1), null, null)
                                .settle(hour(1), SHOP)));

        shelf.prune(window(2));
        assertThat(shelf.recordings()).hasSize(2).contains(recordings.get(1));

        follower.finish();
        shelf.prune(window(2));
        assertThat(shelf.recordings()).containsExactly(recordings.get(1));
    }

    @Test
    void aReplayUnderWayKeepsItsBackupAndRecordings() {
        shelf.full(1);
        shelf.full(25);
        shelf.record(0, 10, 20, 30);
        Paused.before("delete .*", wire -> at(5, wire));

        PruneResult result = shelf.prune(window(2));

        assertThat(result.removed()).isEmpty();
        assertThat(result.removedRecordings()).isEmpty();
    }

    @Test
    void aReplayWithinTheWindowWaitsForAPrune() {
        shelf.full(1);
        shelf.full(25);
        shelf.record(0, 10, 20, 30);
        Paused<PruneResult> prune = Paused.before("write removed/.*", wire -> shelf.prune(window(2), wire));
        Paused<PointInTime> reader = Paused.after(Integer.MAX_VALUE, wire -> at(29, wire));

        assertThat(prune.finish().orElseThrow().removedRecordings()).hasSize(2);
        assertThat(reader.finish()).isPresent();
    }

    @Test
    void aRecordingThatCannotBeReadStopsItUntilItIsGivenUp() {
        shelf.full(1);
        List<String> recordings = shelf.record(0, 10, 20);
        shelf.store().remove("changes/" + recordings.get(0) + "/head");

        assertThatThrownBy(() -> shelf.prune(window(2))).hasMessageContaining("shardkit prune " + recordings.get(0));

        shelf.prune(recordings.get(0));
        shelf.assertTidy();
    }

    private Mono<PointInTime> at(int hour, Wire wire) {
        return Repository.using(
                shelf.store().location(wire),
                repository -> PointInTime.find(repository, null, new Moment(hour(hour)), Selection.ALL));
    }
}
