package dev.shardkit.it.cluster;

import com.mongodb.client.MongoClient;
import java.util.List;

/** A cluster that other tests go on using, so closing it does nothing. Both launchers stop theirs when the JVM ends. */
record SharedCluster(TestCluster cluster) implements TestCluster {
    @Override
    public String uri() {
        return cluster.uri();
    }

    @Override
    public List<String> shardNames() {
        return cluster.shardNames();
    }

    @Override
    public String shardUri(String name) {
        return cluster.shardUri(name);
    }

    @Override
    public String version() {
        return cluster.version();
    }

    @Override
    public MongoClient client() {
        return cluster.client();
    }

    @Override
    public MongoClient connect(String uri) {
        return cluster.connect(uri);
    }

    @Override
    public void close() {}
}
