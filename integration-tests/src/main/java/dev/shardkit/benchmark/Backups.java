package dev.shardkit.benchmark;

import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Repository;
import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.commons.io.file.PathUtils;
import org.bson.BsonTimestamp;

/** A repository, and shardkit's command lines for it. */
record Backups(Programs programs, Path folder) {
    /** In the cluster's own folder, so that both go together. */
    static Backups beside(MeasuredCluster cluster, Programs programs) {
        return new Backups(programs, cluster.folder().resolve("repository"));
    }

    List<String> command(String job, MeasuredCluster cluster, String... options) {
        var command =
                new ArrayList<>(List.of(programs.shardkit(), job, "--uri", cluster.uri(), "--repo", folder.toString()));
        command.addAll(List.of(options));
        return command;
    }

    List<String> verify(MeasuredCluster against) {
        return List.of(programs.shardkit(), "verify", "--repo", folder.toString(), "--against", against.uri());
    }

    List<String> restoreAt(BsonTimestamp time, MeasuredCluster target) {
        return command("restore", target, "--at", time.getTime() + ":" + time.getInc());
    }

    /** Its output is what the repository grew by. */
    Measurement full(MeasuredCluster source) throws IOException, InterruptedException {
        return backup(source);
    }

    /** Fails if shardkit took a full backup instead. */
    Measurement incremental(MeasuredCluster source) throws IOException, InterruptedException {
        Measurement cost = backup(source, "--incremental");
        Manifest taken = latest();
        if (taken.chain().parent() == null) {
            throw new ShardkitException("The backup is not incremental: " + taken.notices());
        }
        return cost;
    }

    Manifest latest() {
        return Objects.requireNonNull(Repository.using(folder.toString(), open -> open.open(null))
                        .block())
                .manifest();
    }

    /** Whether {@code follow} has stored every change up to this time. */
    boolean recorded(BsonTimestamp time) {
        return Objects.requireNonNull(Repository.using(
                                folder.toString(), open -> open.recordings().list())
                        .block())
                .all()
                .stream()
                .anyMatch(recording -> recording.settled().compareTo(time) >= 0);
    }

    long bytes() throws IOException {
        return Files.exists(folder) ? PathUtils.sizeOf(folder) : 0;
    }

    private Measurement backup(MeasuredCluster source, String... options) throws IOException, InterruptedException {
        long before = bytes();
        return source.measure(List.of(command("backup", source, options))).withOutput(bytes() - before);
    }
}
