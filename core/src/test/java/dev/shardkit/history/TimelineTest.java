package dev.shardkit.history;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.catalog.Selection;
import dev.shardkit.changes.Change;
import dev.shardkit.changes.Times;
import dev.shardkit.repository.Origin;
import dev.shardkit.repository.RecordingWriter;
import dev.shardkit.repository.Repository;
import dev.shardkit.support.JobListener;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import org.bson.BsonTimestamp;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Recordings as writers leave them, read back as one stream. */
class TimelineTest {
    private static final Origin ORIGIN = Events.origin("7.0.34");

    @TempDir
    Path folder;

    /** Events share times, runs end in the middle of a time, writers overlap, and heads fill up. */
    @Test
    void givesEachEventOnceInOrder() {
        Random random = new Random(1);
        List<Change> all = new ArrayList<>();
        for (int time = 1; all.size() < 6000; time += random.nextInt(40) == 0 ? 1 : 0) {
            all.add(Events.event(at(time), all.size() % 2 == 0 ? "modify" : "delete", "c", 1, "number", all.size()));
        }
        int last = all.get(all.size() - 1).time().getTime();
        for (int[] stretch : new int[][] {{1, 70}, {10, 30}, {65, 90}, {90, last + 1}}) {
            List<Change> own = all.stream()
                    .filter(change -> change.time().getTime() >= stretch[0]
                            && change.time().getTime() <= stretch[1])
                    .toList();
            in(repository -> {
                RecordingWriter writer =
                        repository.recordings().begin(ORIGIN, Selection.ALL, at(stretch[0]), null, null);
                return Flux.fromIterable(own)
                        .bufferUntil(change -> random.nextInt(150) == 0)
                        .concatMap(run ->
                                writer.append(run, run.get(run.size() - 1).time()))
                        .then(writer.append(List.of(), at(stretch[1])))
                        .then(writer.settle(at(stretch[1] - 1), ORIGIN))
                        .thenReturn(true);
            });
        }
        in(repository -> History.read(repository).flatMap(history -> {
            assertThat(history.recordings().all()).hasSizeGreaterThan(5);
            assertThat(history.timelines()).hasSize(1);
            Timeline line = history.timelines().get(0);
            return Change.joined(line.events(at(5), Times.LATEST))
                    .flatMapIterable(Function.identity())
                    .collectList()
                    .doOnNext(read -> assertThat(read)
                            .isEqualTo(all.stream()
                                    .filter(change -> change.time().getTime() >= 5)
                                    .toList()))
                    .then(line.catalog(Times.LATEST).collectList())
                    .doOnNext(read -> assertThat(read)
                            .isEqualTo(all.stream()
                                    .filter(change -> !change.isWrite())
                                    .toList()));
        }));
    }

    /** One shard hears of the commit several pieces after the other. */
    @Test
    void looksAheadForTheRestOfATransaction() {
        Change early = transactional(10, "insert", 1);
        Change late = transactional(14, "delete", 1);
        Change other = transactional(12, "insert", 2);
        Straddlers found = in(repository -> {
            RecordingWriter writer = repository.recordings().begin(ORIGIN, Selection.ALL, at(1), null, null);
            return Flux.concat(
                            writer.append(List.of(early), at(11)),
                            writer.settle(at(9), ORIGIN),
                            writer.append(List.of(other), at(13)),
                            writer.append(List.of(late), at(15)),
                            writer.settle(at(14), ORIGIN))
                    .then(History.read(repository))
                    .flatMap(history -> Straddlers.at(history.timelines().get(0), at(1), at(12)));
        });
        assertThat(found.include(late)).isTrue();
        assertThat(found.include(other)).isFalse();
        assertThat(found.last()).isEqualTo(at(14));

        assertThat(incidents(1)).singleElement().extracting(Incident::before).isEqualTo(Times.previous(at(10)));
    }

    @Test
    void findsABurstAmongOrdinaryDeletesFromItsFirst() {
        List<Change> deletes = new ArrayList<>();
        for (int second = 1; second < 60; second++) {
            for (int count = 1; count <= (second == 31 ? 500 : second == 30 ? 9 : 3); count++) {
                deletes.add(Events.event(new BsonTimestamp(second, count), "delete", "c", 1));
            }
        }
        in(repository -> repository
                .recordings()
                .begin(ORIGIN, Selection.ALL, at(1), null, null)
                .append(deletes, at(60))
                .thenReturn(true));

        assertThat(incidents(100)).singleElement().satisfies(burst -> {
            assertThat(burst.before()).isEqualTo(at(30));
            assertThat(burst.deletes()).isEqualTo(9 + 500 + 3);
        });
    }

    private List<Incident> incidents(int minDeletes) {
        return requireNonNull(
                Changes.run(ChangesRequest.of(folder.toString()).withMinDeletes(minDeletes), JobListener.SILENT)
                        .block());
    }

    private static Change transactional(int second, String type, long number) {
        return Events.event(at(second), type, "c", 1, "lsid", doc("id", 1), "txnNumber", number);
    }

    private static BsonTimestamp at(int second) {
        return new BsonTimestamp(second, 0);
    }

    private <T> T in(Function<Repository, Mono<T>> work) {
        return requireNonNull(Repository.creating(folder.toString(), work).block());
    }
}
