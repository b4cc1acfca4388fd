package dev.shardkit.it.storage;

import static dev.shardkit.it.faults.Setup.eventually;
import static dev.shardkit.it.storage.Bytes.LARGE;
import static dev.shardkit.it.storage.Bytes.LIMIT;
import static dev.shardkit.it.storage.Bytes.MIB;
import static dev.shardkit.it.storage.Bytes.join;
import static dev.shardkit.it.storage.Bytes.list;
import static dev.shardkit.it.storage.Bytes.pieces;
import static dev.shardkit.it.storage.Bytes.random;
import static dev.shardkit.it.storage.Bytes.read;
import static dev.shardkit.it.storage.Bytes.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.shardkit.spi.Storage;
import dev.shardkit.support.ShardkitException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** What a repository relies on in any {@link Storage}. A subclass says how to open one. */
public abstract class StorageConformance {
    private static final String FOLDER = "data/one";
    private static final String NAME = FOLDER + "/object";

    /** More than S3 gives in one page. */
    private static final int MANY = 1010;

    private Storage storage;

    /** A new, empty store. */
    protected abstract Storage open() throws Exception;

    @BeforeEach
    void openStorage() throws Exception {
        storage = open();
    }

    @AfterEach
    void closeStorage() {
        storage.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, MIB, 5 * MIB, 5 * MIB + 1, 10 * MIB, LARGE})
    void givesBackWhatWasWritten(int length) {
        write(storage, NAME, random(length));

        assertThat(read(storage, NAME)).isEqualTo(random(length));
        assertThat(storage.size(NAME).block(LIMIT)).isEqualTo(length);
        assertThat(list(storage, FOLDER)).containsExactly("object");
    }

    @Test
    void takesPiecesOfAnyKindAndSize() {
        byte[] bytes = random(LARGE);
        ByteBuffer direct = ByteBuffer.allocateDirect(10).put(bytes, 0, 10).flip();
        ByteBuffer rest = ByteBuffer.wrap(bytes, 10, LARGE - 10).asReadOnlyBuffer();

        storage.write(NAME, Flux.just(direct, ByteBuffer.allocate(0), rest)).block(LIMIT);

        assertThat(read(storage, NAME)).isEqualTo(bytes);
    }

    @Test
    void doesNothingUntilSubscribedTo() {
        write(storage, NAME, random(1));

        var unusedWrite = storage.write(FOLDER + "/other", pieces(random(1)));
        var unusedDelete = storage.delete(NAME);

        assertThat(list(storage, FOLDER)).containsExactly("object");
    }

    @Test
    void replacesAnObject() {
        write(storage, NAME, random(LARGE));
        write(storage, NAME, random(3));

        assertThat(read(storage, NAME)).isEqualTo(random(3));
    }

    @Test
    void namesAMissingObject() {
        for (Mono<?> use :
                List.of(storage.read(NAME).then(), storage.size(NAME), storage.copy(NAME, "data/two/copy"))) {
            assertThatThrownBy(() -> use.block(LIMIT))
                    .isInstanceOf(Storage.Missing.class)
                    .hasMessageContaining(storage.locate(NAME));
        }
        assertThat(list(storage, "data/two")).isEmpty();
    }

    @Test
    void listsOneLevelOfOneFolder() {
        for (String name : List.of("top.json", "data/a/1", "data/a/2", "data/a/deep/3", "data/ab/4", "database")) {
            write(storage, name, random(1));
        }

        assertThat(list(storage, "")).containsExactlyInAnyOrder("top.json", "data", "database");
        assertThat(list(storage, "data")).containsExactlyInAnyOrder("a", "ab");
        assertThat(list(storage, "data/a")).containsExactlyInAnyOrder("1", "2", "deep");
        assertThat(list(storage, "dat")).isEmpty();
    }

    @Test
    void listsMoreThanAPage() {
        List<String> names =
                IntStream.range(0, MANY).mapToObj(Integer::toString).toList();
        Flux.fromIterable(names)
                .flatMap(name -> storage.write("many/" + name, Flux.empty()), 8)
                .blockLast(LIMIT);

        assertThat(storage.list("many").sort().collectList().block(LIMIT))
                .isEqualTo(names.stream().sorted().toList());
    }

    @Test
    void deletesTwiceAndLeavesNoEmptyFolder() {
        write(storage, NAME, random(1));

        storage.delete(NAME).then(storage.delete(NAME)).block(LIMIT);

        assertThat(list(storage, "data")).isEmpty();
    }

    @Test
    void aCopyOutlivesItsOriginal() {
        write(storage, NAME, random(LARGE));

        storage.copy(NAME, "data/two/copy").then(storage.delete(NAME)).block(LIMIT);

        assertThat(read(storage, "data/two/copy")).isEqualTo(random(LARGE));
    }

    @ParameterizedTest
    @ValueSource(ints = {100, LARGE})
    void contentThatFailsLeavesTheOldObjectAndNothingElse(int length) {
        write(storage, NAME, random(3));
        var failure = new ShardkitException("The source broke.");

        assertThatThrownBy(() -> storage.write(NAME, pieces(random(length)).concatWith(Mono.error(failure)))
                        .block(LIMIT))
                .isSameAs(failure);

        assertThat(read(storage, NAME)).isEqualTo(random(3));
        assertThat(list(storage, FOLDER)).containsExactly("object");
    }

    @Test
    void aCancelledWriteLeavesNothing() {
        Sinks.Empty<Void> taken = Sinks.empty();
        Disposable writing = storage.write(
                        NAME,
                        pieces(random(LARGE)).doOnComplete(taken::tryEmitEmpty).concatWith(Mono.never()))
                .subscribe();
        taken.asMono().block(LIMIT);

        writing.dispose();

        eventually().until(() -> list(storage, FOLDER).isEmpty());
    }

    /** As a writer leaves it that is killed. */
    @Test
    void anUnfinishedWriteShowsOnlyAsRemainsThatCanBeDeleted() {
        Sinks.Empty<ByteBuffer> end = Sinks.empty();
        CompletableFuture<Void> writing = storage.write(
                        NAME, pieces(random(LARGE)).concatWith(end.asMono()))
                .toFuture();
        List<String> remains = eventually().until(() -> list(storage, FOLDER), names -> !names.isEmpty());

        assertThat(remains).allMatch(name -> name.startsWith(".object"));
        assertThatThrownBy(() -> read(storage, NAME)).isInstanceOf(Storage.Missing.class);
        remains.forEach(name -> storage.delete(FOLDER + "/" + name).block(LIMIT));

        end.tryEmitEmpty();
        assertThat(writing).failsWithin(LIMIT).withThrowableThat().withCauseInstanceOf(ShardkitException.class);
        assertThat(list(storage, FOLDER)).isEmpty();
    }

    @Test
    void writesSideBySideDoNotMix() {
        Flux.range(0, 6)
                .flatMap(number -> storage.write(NAME + number, pieces(random(6 * MIB, number))), 3)
                .blockLast(LIMIT);

        for (int number = 0; number < 6; number++) {
            assertThat(read(storage, NAME + number)).isEqualTo(random(6 * MIB, number));
        }
    }

    @Test
    void aReadCanBeLeftAndRepeated() {
        write(storage, NAME, random(LARGE));
        Flux<ByteBuffer> object = storage.read(NAME);

        assertThat(object.blockFirst(LIMIT).remaining()).isBetween(1, LARGE - 1);

        assertThat(join(object)).isEqualTo(random(LARGE));
    }
}
