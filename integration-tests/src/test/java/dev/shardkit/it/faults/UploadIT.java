package dev.shardkit.it.faults;

import static dev.shardkit.it.faults.Setup.fill;
import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.it.Cli;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.TestCluster;
import dev.shardkit.support.ShardkitException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A store that fails, or keeps less than it was sent, never gets a backup listed. */
class UploadIT {
    private static final String SEGMENT = "data/.*/[0-9a-f]{16}";
    private static final String CONTENTS = "data/.*/contents";
    private static final String MANIFEST = "backups/.*";

    private static final TestCluster CLUSTER = Clusters.replicaSet();

    @TempDir
    Path folder;

    @BeforeAll
    static void fillCollection() {
        fill(CLUSTER.client(), "upload.rows", 6000, "old");
    }

    @AfterAll
    static void dropDatabase() {
        CLUSTER.client().getDatabase("upload").drop();
    }

    @ParameterizedTest
    @ValueSource(strings = {SEGMENT, CONTENTS, MANIFEST})
    void anUploadThatFails(String victim) {
        failsAndThenSucceeds(
                victim,
                content -> content.take(1).concatWith(Mono.error(new ShardkitException("The store hung up."))),
                "The store hung up.");
    }

    @ParameterizedTest
    @ValueSource(strings = {SEGMENT, CONTENTS, MANIFEST, "shardkit.json", "locks/.*"})
    void anUploadThatSilentlyLosesItsEnd(String victim) {
        failsAndThenSucceeds(victim, content -> content.skipLast(1), "was not stored whole");
    }

    @Test
    void anUploadThatStopsReadingAndReportsSuccess() {
        failsAndThenSucceeds(SEGMENT, content -> content.take(1), "was not stored whole");
    }

    private void failsAndThenSucceeds(String victim, UnaryOperator<Flux<ByteBuffer>> fault, String message) {
        AtomicBoolean broken = new AtomicBoolean(true);
        String location = FaultyStorage.at(
                folder, (name, content) -> broken.get() && name.matches(victim) ? fault.apply(content) : content);
        List<String> backup = List.of("backup", "--uri", CLUSTER.uri(), "--repo", location, "--include", "upload");
        Folder repository = new Folder(folder);

        Cli.run(backup).failed(message);

        assertThat(repository.backups()).isEmpty();
        assertThat(repository.strays()).isEmpty();
        broken.set(false);
        Cli.run(backup).succeeded();
        Cli.run("verify", "--repo", location, "--against", CLUSTER.uri()).succeeded();
    }
}
