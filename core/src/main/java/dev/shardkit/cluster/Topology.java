package dev.shardkit.cluster;

import org.bson.BsonDocument;
import org.bson.BsonString;

/** The kinds of deployment. */
public enum Topology {
    SHARDED("sharded cluster"),
    REPLICA_SET("replica set"),
    STANDALONE("standalone server");

    private final String label;

    Topology(String label) {
        this.label = label;
    }

    public String label() {
        return label;
    }

    static Topology of(BsonDocument hello) {
        if (new BsonString("isdbgrid").equals(hello.get("msg"))) {
            return SHARDED;
        }
        return hello.containsKey("setName") ? REPLICA_SET : STANDALONE;
    }
}
