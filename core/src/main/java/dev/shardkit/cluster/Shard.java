package dev.shardkit.cluster;

import com.mongodb.MongoSecurityException;
import com.mongodb.MongoTimeoutException;
import dev.shardkit.bson.Documents;
import dev.shardkit.support.Words;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.bson.BsonDocument;

/**
 * An entry of {@code config.shards}.
 *
 * @param address {@code set/host:port,host:port}
 */
public record Shard(String name, String address, List<String> zones, boolean draining) {
    static Shard of(BsonDocument entry) {
        return new Shard(
                Documents.text(entry, "_id"),
                Documents.text(entry, "host"),
                Documents.strings(entry, "tags"),
                Documents.flag(entry, "draining"));
    }

    /** How many members the address lists. */
    public int members() {
        return (int) address.chars().filter(c -> c == ',').count() + 1;
    }

    /** The end of a sentence that says why connecting to it failed. */
    public String whyNotDirect(Throwable error) {
        String start = "shard " + name + " cannot be used directly. ";
        if (error instanceof TimeoutException || error instanceof MongoTimeoutException) {
            return start + "No member that fits answers at " + address + ".";
        }
        if (error instanceof MongoSecurityException) {
            return start
                    + "It refuses the login: users made through mongos are not known to shards. Make one on each shard and name it with --shard-user.";
        }
        return start + Words.message(Faults.explain(error));
    }
}
