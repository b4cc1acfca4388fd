package dev.shardkit.verify;

import dev.shardkit.cluster.Connection;
import dev.shardkit.restore.Mapping;
import dev.shardkit.transfer.ReadOptions;
import org.jspecify.annotations.Nullable;

/**
 * What to verify.
 *
 * @param backup its id; null for the latest
 * @param against a deployment that must equal the backup; null to check only the backup's own files
 * @param mapping as it was given to the restore
 * @param reading how to read {@code against}
 */
public record VerifyRequest(
        String repository,
        @Nullable String backup,
        @Nullable Connection against,
        Mapping mapping,
        ReadOptions reading) {
    public static VerifyRequest of(String repository) {
        return new VerifyRequest(repository, null, null, Mapping.AS_IS, ReadOptions.DEFAULT);
    }

    public VerifyRequest withBackup(@Nullable String backup) {
        return new VerifyRequest(repository, backup, against, mapping, reading);
    }

    public VerifyRequest withAgainst(@Nullable Connection against) {
        return new VerifyRequest(repository, backup, against, mapping, reading);
    }

    public VerifyRequest withMapping(Mapping mapping) {
        return new VerifyRequest(repository, backup, against, mapping, reading);
    }

    public VerifyRequest withReading(ReadOptions reading) {
        return new VerifyRequest(repository, backup, against, mapping, reading);
    }
}
