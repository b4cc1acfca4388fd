package dev.shardkit.benchmark;

import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;

/** {@code shardkit follow}, running while the benchmark makes changes. */
final class Follower implements AutoCloseable {
    static final String FOLLOW = "shardkit follow";

    private static final int POLL_MS = 200;

    private final Backups backups;
    private final MeasuredCluster source;
    private final Path log;
    private final long bytesBefore;
    private final long startedAt = System.nanoTime();
    private final Process process;

    Follower(Backups backups, MeasuredCluster source) throws IOException {
        this.backups = backups;
        this.source = source;
        this.log = source.folder().resolve("follow.log");
        this.bytesBefore = backups.bytes();
        this.process = new ProcessBuilder(backups.command("follow", source))
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
    }

    /** Stops it once the servers are idle. The servers' CPU time is left out, because it is mostly the writer's. */
    Measurement finish() throws IOException, InterruptedException {
        source.settle();
        double cpuBefore = Proc.endedChildrenCpuSeconds();
        long resident = Proc.peakResidentBytes(process.pid());
        process.destroy();
        while (!process.waitFor(POLL_MS, TimeUnit.MILLISECONDS)) {
            resident = Math.max(resident, Proc.peakResidentBytes(process.pid()));
        }
        if (process.exitValue() != 0) {
            throw new ShardkitException(FOLLOW + " failed:\n" + Files.readString(log));
        }
        return new Measurement(
                (System.nanoTime() - startedAt) / 1e9,
                Proc.endedChildrenCpuSeconds() - cpuBefore,
                Double.NaN,
                resident,
                backups.bytes() - bytesBefore);
    }

    @Override
    public void close() {
        process.destroyForcibly();
    }
}
