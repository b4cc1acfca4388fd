package dev.shardkit.spi;

/** Opens the repositories whose location starts with {@code scheme://}. */
public interface StorageProvider {
    String scheme();

    /** Must not write: restoring and verifying work from read-only storage. */
    Storage open(String location);
}
