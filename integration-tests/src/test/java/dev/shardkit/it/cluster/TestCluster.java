package dev.shardkit.it.cluster;

import com.mongodb.client.MongoClient;
import java.util.List;

/** A running deployment for tests. Get one from {@link Clusters}. */
public interface TestCluster extends AutoCloseable {
    String uri();

    /** {@code shard0}, {@code shard1} and so on. Empty unless sharded. */
    List<String> shardNames();

    String shardUri(String name);

    String version();

    /** Connected to {@link #uri}. It belongs to the cluster: do not close it. */
    MongoClient client();

    /** A new client for one of this cluster's URIs, which the caller closes. */
    MongoClient connect(String uri);

    @Override
    void close();
}
