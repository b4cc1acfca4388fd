package dev.shardkit.repository;

import static dev.shardkit.bson.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.luben.zstd.ZstdInputStream;
import dev.shardkit.bson.Batch;
import dev.shardkit.bson.Buffers;
import dev.shardkit.bson.Bytes;
import dev.shardkit.bson.Tally;
import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class DocumentStoreTest {
    private static final String NAME = "data/a/b";

    @TempDir
    Path folder;

    private DocumentStore store;

    @BeforeEach
    void open() {
        store = new DocumentStore(new FolderStorage(folder));
    }

    @Test
    void documentsOfAnySizeComeBackAndPlainZstdReadsThem() throws IOException {
        Random random = new Random(7);
        List<BsonDocument> documents = new ArrayList<>();
        for (int size : new int[] {
            20, Frames.MAX_RAW - 20, 21, Frames.MAX_RAW, Frames.MAX_RAW + 1, 30, 2 * Frames.MAX_RAW, 16 << 20, 25
        }) {
            byte[] noise = new byte[size - 13];
            random.nextBytes(noise);
            documents.add(doc("b", new BsonBinary(noise)));
        }
        Batch all = Batch.of(documents);

        Segment segment = store.write(NAME, documents).block();

        assertThat(segment.largest()).isEqualTo(16 << 20);
        assertThat(segment.size()).isEqualTo(Files.size(folder.resolve(NAME)));
        assertThat(Arrays.equals(Batch.of(read(segment)).bytes(), all.bytes())).isTrue();
        try (InputStream plain = new ZstdInputStream(Files.newInputStream(folder.resolve(NAME)))) {
            assertThat(Arrays.equals(plain.readAllBytes(), all.bytes())).isTrue();
        }
    }

    @Test
    void anArrayIsReusedOnlyOnceAllItsFramesAreMade() {
        Set<byte[]> arrays = Collections.newSetFromMap(new IdentityHashMap<>());
        Flux<Batch> batches = Flux.range(0, 40).map(round -> {
            Batch fresh = Batch.of(IntStream.range(0, 3000)
                    .mapToObj(i -> doc("_id", i, "text", (round + " ").repeat(350)))
                    .toList());
            byte[] array = Buffers.take(fresh.length());
            System.arraycopy(fresh.bytes(), 0, array, 0, fresh.length());
            arrays.add(array);
            return new Batch(array, fresh.length(), fresh.count());
        });

        Segment segment = store.write(NAME, batches).block();

        assertThat(arrays).hasSizeLessThan(10);
        assertThat(store.read(segment).map(Tally::of).reduce(Tally::plus).block())
                .isEqualTo(segment.tally());
    }

    @Test
    void everyFlippedBitAndEveryCutIsNoticed() throws IOException {
        Segment segment = threeFrames();
        byte[] good = Files.readAllBytes(folder.resolve(NAME));
        Random random = new Random(3);

        for (int at = 0; at < good.length; at++) {
            byte[] flipped = good.clone();
            flipped[at] ^= (byte) (1 << random.nextInt(8));
            assertDamaged(segment, flipped);
            assertDamaged(segment, Arrays.copyOf(good, at));
        }
        assertDamaged(segment, Arrays.copyOf(good, good.length + 1));
    }

    @Test
    void framesThatChangePlacesAreNoticed() throws IOException {
        Segment segment = threeFrames();
        List<byte[]> frames = new FrameSplitter().accept(ByteBuffer.wrap(Files.readAllBytes(folder.resolve(NAME))));

        assertDamaged(
                segment,
                ByteBuffer.allocate((int) segment.size())
                        .put(frames.get(1))
                        .put(frames.get(0))
                        .put(frames.get(2))
                        .array());
    }

    @Test
    void anotherSegmentInItsPlaceIsNoticed() {
        Segment segment = store.write(NAME, List.of(doc("_id", 1))).block();
        store.write(NAME, List.of(doc("_id", 2))).block();

        assertThatThrownBy(() -> read(segment)).hasMessageContaining("not the ones that were written");
    }

    @Test
    void aFalseLengthUnderAGoodChecksumIsRefused() throws IOException {
        Segment segment = threeFrames();
        for (int length : new int[] {-1, 0, 4, 9, Integer.MAX_VALUE, 15 << 20}) {
            byte[] bytes = new byte[12];
            Bytes.putInt32(bytes, 0, length);
            assertDamaged(segment, Frames.encode(bytes, 0, bytes.length, 0));
        }
    }

    @Test
    void aFailedWriteLeavesNoFile() {
        Flux<Batch> failing = Flux.just(Batch.of(List.of(doc("_id", 1))))
                .concatWith(Mono.delay(Duration.ofMillis(50)).then(Mono.error(new IllegalStateException("lost"))));

        assertThatThrownBy(() -> store.write(NAME, failing).block()).hasMessage("lost");
        assertThat(new FolderStorage(folder).list("data/a").collectList().block())
                .isEmpty();
    }

    private Segment threeFrames() {
        return store.write(NAME, Flux.range(0, 3).map(i -> Batch.of(List.of(doc("_id", i), doc("_id", "text " + i)))))
                .block();
    }

    private void assertDamaged(Segment segment, byte[] content) throws IOException {
        Files.write(folder.resolve(NAME), content);
        assertThatThrownBy(() -> read(segment))
                .isInstanceOf(ShardkitException.class)
                .hasMessageContaining(NAME + " is damaged");
    }

    private List<RawBsonDocument> read(Segment segment) {
        return store.read(segment)
                .concatMapIterable(Batch::documents)
                .collectList()
                .block();
    }
}
