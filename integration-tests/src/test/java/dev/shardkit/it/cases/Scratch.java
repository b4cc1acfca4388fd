package dev.shardkit.it.cases;

import dev.shardkit.it.cluster.TestCluster;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.commons.io.file.PathUtils;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Hands out databases and repositories, and removes them: after each test, or after the class from a static field. */
public final class Scratch implements BeforeAllCallback, AfterEachCallback, AfterAllCallback {
    private static final AtomicInteger NUMBERS = new AtomicInteger();

    private final List<Db> databases = new ArrayList<>();
    private final List<Path> folders = new ArrayList<>();
    private boolean servesClass;

    public Db database(TestCluster cluster) {
        return namesake(new Db(cluster, "case" + NUMBERS.incrementAndGet()), cluster);
    }

    /** Where a restore of {@code source} onto {@code target} goes. */
    public Db namesake(Db source, TestCluster target) {
        Db db = new Db(target, source.name());
        databases.add(db);
        return db;
    }

    Repo repository() {
        try {
            Path folder = Files.createTempDirectory("shardkit-test-");
            folders.add(folder);
            return new Repo(folder.resolve("repository"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A new repository with one backup of this database. */
    Repo backup(Db source, Object... options) {
        Repo repo = repository();
        repo.backup(source, options).succeeded();
        return repo;
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        servesClass = true;
    }

    @Override
    public void afterEach(ExtensionContext context) throws IOException {
        if (!servesClass) {
            afterAll(context);
        }
    }

    @Override
    public void afterAll(ExtensionContext context) throws IOException {
        databases.forEach(db -> db.run("{dropDatabase: 1}"));
        for (Path folder : folders) {
            PathUtils.deleteDirectory(folder);
        }
    }
}
