package dev.shardkit.it.reshard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.mongodb.MongoException;
import com.mongodb.MongoWriteException;
import org.bson.BsonDocument;
import org.bson.BsonString;

/** The error that the fence gives, recognised as an application would. */
final class Refusal {
    private static final int VALIDATION_FAILED = 121;

    private Refusal() {}

    static boolean is(MongoException error) {
        return error instanceof MongoWriteException refused
                && refused.getCode() == VALIDATION_FAILED
                && new BsonString("shardkit-cutover").equals(details(refused).get("title"));
    }

    /** An insert is refused now, with the command that would end that. */
    static void assertFenceIsUp(Subject subject) {
        MongoWriteException refused = catchThrowableOfType(
                MongoWriteException.class,
                () -> subject.collection().insertOne(BsonDocument.parse("{_id: 'refused', a: 1, b: 1}")));
        assertThat(refused).as("the refusal of an insert").isNotNull().matches(Refusal::is);
        assertThat(details(refused).getString("description").getValue())
                .contains("shardkit reshard status " + subject.ns());
    }

    private static BsonDocument details(MongoWriteException refused) {
        return refused.getError().getDetails().getDocument("details", new BsonDocument());
    }
}
