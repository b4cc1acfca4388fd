package dev.shardkit.s3;

import dev.shardkit.spi.Storage;
import dev.shardkit.spi.StorageProvider;

/** Found by {@link java.util.ServiceLoader}. Loads nothing of the SDK until a repository is opened. */
public final class S3Provider implements StorageProvider {
    @Override
    public String scheme() {
        return "s3";
    }

    @Override
    public Storage open(String location) {
        return new S3Storage(Address.parse(location));
    }
}
