package dev.shardkit.benchmark;

import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.bson.BsonTimestamp;

/** {@code shardkit follow}, running in the background. */
final class Follower implements AutoCloseable {
    static final String FOLLOW = "shardkit follow";

    private static final int POLL_MS = 500;

    private final Backups backups;
    private final Path log;
    private final long bytesBefore;
    private final long startedAt = System.nanoTime();
    private final Process process;

    Follower(Backups backups, MeasuredCluster source) throws IOException {
        this.backups = backups;
        this.log = source.folder().resolve("follow.log");
        this.bytesBefore = backups.bytes();
        this.process = new ProcessBuilder(backups.command("follow", source))
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
    }

    /** Stops it once it has reached this time. The servers' CPU time is left out, because it may be mostly a writer's. */
    Measurement finishAt(BsonTimestamp end) throws IOException, InterruptedException {
        double cpuBefore = Proc.endedChildrenCpuSeconds();
        while (process.isAlive() && !backups.recorded(end)) {
            Thread.sleep(POLL_MS);
        }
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
