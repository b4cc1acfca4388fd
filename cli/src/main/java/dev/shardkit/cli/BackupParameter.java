package dev.shardkit.cli;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Parameters;

/** Which backup. */
final class BackupParameter {
    @Parameters(
            arity = "0..1",
            paramLabel = "BACKUP",
            converter = Converters.ToBackupId.class,
            description = "A backup's id, or its start. Default: the latest.")
    private @Nullable String id;

    @Nullable
    String id() {
        return id;
    }
}
