package dev.shardkit.it.storage;

import dev.shardkit.repository.FolderStorage;
import dev.shardkit.spi.Storage;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;

class FolderConformanceIT extends StorageConformance {
    @TempDir
    Path folder;

    @Override
    protected Storage open() {
        return new FolderStorage(folder);
    }
}
