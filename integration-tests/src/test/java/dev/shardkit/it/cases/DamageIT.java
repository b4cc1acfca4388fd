package dev.shardkit.it.cases;

import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.it.Dump;
import dev.shardkit.it.cluster.Clusters;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** A damaged backup fails, naming the file, before anything on the target has changed. */
class DamageIT {
    private static final int FRAME_HEADER = 20;
    private static final int STORED_LENGTH_AT = 8;

    @RegisterExtension
    static final Scratch SHARED = new Scratch();

    private static Db db;
    private static Repo whole;
    private static Dump later;

    @RegisterExtension
    final Scratch scratch = new Scratch();

    enum Harm {
        FLIP_FIRST_BYTE,
        FLIP_MIDDLE_BYTE,
        FLIP_LAST_BYTE,
        CUT_LAST_FRAME,
        CUT_IN_HALF,
        DELETE
    }

    @BeforeAll
    static void backUpAndMoveOn() {
        db = SHARED.database(Clusters.replicaSet());
        db.insert("plain", 30, i -> "{_id: %d, pad: '%s'}".formatted(i, "x".repeat(50_000)));
        db.insert("other", "{_id: 1}");
        db.create("series", "timeseries: {timeField: 'at'}");
        db.insert("series", DataCases.measurement(1, 1));
        db.insert("system.js", "{_id: 'f', value: 1}");
        whole = SHARED.backup(db);

        db.insert("plain", "{_id: 'later'}");
        db.insert("other", "{_id: 'later'}");
        db.insert("series", DataCases.measurement(2, 1));
        // So that there is also a kind that is loaded under its own name, with nothing to replace.
        db.run("{drop: 'system.js'}");
        later = db.dump();
    }

    static Stream<Arguments> everyHarmToEveryFile() {
        return Stream.of("marker", "manifest", "contents", "plain", "series", "system.js")
                .flatMap(file -> Stream.of(Harm.values()).map(harm -> Arguments.of(file, harm)));
    }

    @ParameterizedTest
    @MethodSource("everyHarmToEveryFile")
    void isNamedAndLeavesTheTargetAlone(String kind, Harm harm) throws IOException {
        Repo repo = scratch.repository();
        FileUtils.copyDirectory(whole.folder().toFile(), repo.folder().toFile());
        Path file = find(repo, kind);
        inflict(harm, file);
        Set<String> before = db.identities();

        repo.run("verify").failed(file.toString());
        repo.restore(db, "--drop").failed(file.toString());

        assertThat(db.identities()).isEqualTo(before);
        db.dump().assertSameAs(later);
    }

    @Test
    void aLostManifestIsNoSilentStepBackToAnOlderBackup() throws IOException {
        Repo repo = scratch.repository();
        String older = Repo.id(repo.backup(db, "--json"));
        String newer = Repo.id(repo.backup(db, "--json"));
        Files.delete(repo.folder().resolve("backups").resolve(newer));

        repo.restore(db, "--drop").failed(newer, "name it");
        assertThat(repo.run("list").failed(newer).out()).contains(older);
        repo.run("verify", older).succeeded();
    }

    private static Path find(Repo repo, String kind) {
        String id = Repo.id(repo.run("show", "--json"));
        return switch (kind) {
            case "marker" -> repo.folder().resolve("shardkit.json");
            case "manifest" -> repo.folder().resolve("backups/" + id);
            case "contents" -> repo.folder().resolve("data/" + id + "/contents");
            default -> repo.segments().get(kind).get(0);
        };
    }

    private static void inflict(Harm harm, Path file) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        switch (harm) {
            case FLIP_FIRST_BYTE -> Files.write(file, flipped(bytes, 0));
            case FLIP_MIDDLE_BYTE -> Files.write(file, flipped(bytes, bytes.length / 2));
            case FLIP_LAST_BYTE -> Files.write(file, flipped(bytes, bytes.length - 1));
            case CUT_LAST_FRAME -> Files.write(file, Arrays.copyOf(bytes, lastFrame(bytes)));
            case CUT_IN_HALF -> Files.write(file, Arrays.copyOf(bytes, bytes.length / 2));
            case DELETE -> Files.delete(file);
        }
    }

    private static byte[] flipped(byte[] bytes, int at) {
        bytes[at] ^= 0x40;
        return bytes;
    }

    /** Where the last frame starts, which is also between two documents. For a file of one frame, or of text, 0. */
    private static int lastFrame(byte[] bytes) {
        ByteBuffer file = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        int last = 0;
        for (int at = 0; at < bytes.length; at += FRAME_HEADER + file.getInt(at + STORED_LENGTH_AT)) {
            last = at;
        }
        return last;
    }
}
