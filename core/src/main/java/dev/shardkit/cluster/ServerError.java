package dev.shardkit.cluster;

import dev.shardkit.bson.Documents;
import dev.shardkit.support.ShardkitException;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.RawBsonDocument;

/** A server's refusal, whether it came as a failed command, a write error or a write concern error. */
public final class ServerError extends ShardkitException {
    public static final int UNAUTHORIZED = 13;
    public static final int NAMESPACE_NOT_FOUND = 26;
    public static final int INDEX_NOT_FOUND = 27;
    public static final int NO_MEMBER_FITS = 133;
    public static final int COLLECTION_GONE = 175;
    public static final int SNAPSHOT_TOO_OLD = 239;
    public static final int CHANGE_STREAM_FATAL = 280;
    public static final int HISTORY_LOST = 286;
    public static final int UUID_MISMATCH = 361;
    public static final int DUPLICATE_KEY = 11000;
    public static final int UNKNOWN_FIELD = 40415;
    public static final int ROLE_EXISTS = 51002;

    private final int code;

    /** @param action the command and what it acted on */
    public ServerError(String action, BsonDocument error) {
        super(describe(action, error));
        this.code = (int) Documents.number(error, "code");
    }

    public int code() {
        return code;
    }

    public static Predicate<Throwable> is(int... codes) {
        return error ->
                error instanceof ServerError refusal && Arrays.stream(codes).anyMatch(code -> code == refusal.code);
    }

    /** A write that was refused, in whole or in part, still comes with {@code ok: 1}. */
    static void requireWritten(String database, BsonDocument command, RawBsonDocument reply) {
        List<RawBsonDocument> errors = Documents.list(reply, "writeErrors");
        if (!errors.isEmpty() || reply.containsKey("writeConcernError")) {
            throw new ServerError(
                    Node.action(database, command),
                    errors.isEmpty() ? reply.getDocument("writeConcernError") : errors.get(0));
        }
    }

    private static String describe(String action, BsonDocument error) {
        long code = Documents.number(error, "code");
        if (code == UNAUTHORIZED) {
            // The server's own text repeats the whole command, documents and password hashes included.
            return "Not authorized to run " + action + ". Log in as a user with the roles that docs/security.md lists.";
        }
        String message =
                error.getString("errmsg", new BsonString("no reason given")).getValue();
        return action + " failed: " + (message.length() > 1000 ? message.substring(0, 1000) + "..." : message) + " ["
                + code + "]";
    }
}
