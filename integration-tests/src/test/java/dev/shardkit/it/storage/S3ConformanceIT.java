package dev.shardkit.it.storage;

import dev.shardkit.benchmark.S3Server;
import dev.shardkit.s3.S3Provider;
import dev.shardkit.spi.Storage;

class S3ConformanceIT extends StorageConformance {
    @Override
    protected Storage open() {
        return new S3Provider().open(S3Server.shared().newRepository());
    }
}
