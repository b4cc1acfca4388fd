package dev.shardkit.it.faults;

import com.mongodb.client.MongoClient;
import dev.shardkit.it.cluster.TestCluster;
import java.util.ArrayList;
import java.util.List;
import org.bson.Document;

/** Makes users on a cluster with auth. They all have one password, which no output may hold. */
public record Logins(TestCluster cluster) {
    public static final String PASSWORD = "s3cr3t-Pw";

    /** Makes a user through the cluster's URI, and gives the URI with that login. */
    public String create(String user, String... roles) {
        create(cluster.client(), user, List.of(roles));
        return uri(user);
    }

    /** Makes a user on each shard, with the role that 8.0 and later ask of all who go there directly. */
    public void createOnShards(String user, String... roles) {
        List<String> all = new ArrayList<>(List.of(roles));
        if (!cluster.version().startsWith("7.")) {
            all.add("directShardOperations");
        }
        for (String shard : cluster.shardNames()) {
            try (MongoClient client = cluster.connect(cluster.shardUri(shard))) {
                create(client, user, all);
            }
        }
    }

    String uri(String user) {
        return cluster.uri().replaceFirst("//.*@", "//" + user + ":" + PASSWORD + "@");
    }

    private static void create(MongoClient client, String user, List<String> roles) {
        client.getDatabase("admin")
                .runCommand(
                        new Document("createUser", user).append("pwd", PASSWORD).append("roles", roles));
    }
}
