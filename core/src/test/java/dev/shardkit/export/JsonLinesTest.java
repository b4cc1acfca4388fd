package dev.shardkit.export;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.bson.Documents;
import dev.shardkit.bson.RawBuilder;
import dev.shardkit.bson.Value;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.Test;

class JsonLinesTest {
    private final List<String> notices = new ArrayList<>();

    @Test
    void relaxedLinesHavePlainNumbersAndDatesWhereThoseExist() {
        RawBsonDocument document = RawBsonDocument.parse(
                "{_id: 1, n: [NumberLong(2), 2.0, -0.0, NaN], at: [{$date: 1500}, {$date: -1}], e: {}}");

        assertThat(line(document, true)).isEqualTo("""
                {"_id":1,"n":[2,2.0,-0.0,{"$numberDouble":"NaN"}],\
                "at":[{"$date":"1970-01-01T00:00:01.500Z"},{"$date":{"$numberLong":"-1"}}],"e":{}}
                """);
    }

    @Test
    void everyCharacterComesBackAndNoControlIsWrittenAsItIs() {
        StringBuilder all = new StringBuilder();
        IntStream.rangeClosed(0, Character.MAX_CODE_POINT)
                .filter(point -> Character.getType(point) != Character.SURROGATE)
                .forEach(all::appendCodePoint);
        RawBsonDocument document =
                raw(doc("a\"\\\n\u0085é", all.toString(), "long", new BsonBinary(new byte[100_001])));

        String line = line(document, false);

        assertThat(Documents.same(RawBsonDocument.parse(line), document)).isTrue();
        assertThat(line.chars().filter(Character::isISOControl)).containsExactly((int) '\n');
        assertThat(notices).isEmpty();
    }

    @Test
    void exactlyTheTextThatIsNotUtf8IsReplacedAndReported() {
        Random random = new Random(1);
        byte[] edges = HexFormat.of().parseHex("41808f909fa0bfc0c1c2dfe0e1edeff0f4f5ff");
        for (int round = 0; round < 20_000; round++) {
            byte[] text = new byte[random.nextInt(1, 5)];
            RawBsonDocument document = raw(doc("s", "x".repeat(text.length)));
            for (int i = 0; i < text.length; i++) {
                text[i] = edges[random.nextInt(edges.length)];
            }
            System.arraycopy(
                    text,
                    0,
                    document.getBackingArray(),
                    Value.of(document).get("s").at() + 4,
                    text.length);
            boolean valid = Arrays.equals(new String(text, UTF_8).getBytes(UTF_8), text);
            notices.clear();

            String read = Documents.text(BsonDocument.parse(line(document, false)), "s");

            assertThat(notices).as(HexFormat.of().formatHex(text)).hasSize(valid ? 0 : 1);
            assertThat(valid ? read.equals(new String(text, UTF_8)) : read.contains("\ufffd"))
                    .isTrue();
        }
    }

    @Test
    void repeatedNamesAndLookalikesAreWrittenAndReported() {
        line(RawBsonDocument.parse("{_id: 1, a: {a: 1, b: 1}, b: [{a: 1}, {a: 2}], r: {$ref: 'c', $id: 1}}"), true);
        assertThat(notices).isEmpty();

        RawBsonDocument repeated = new RawBuilder()
                .putAll(doc("_id", 2, "a", 1, "b", doc("$date", "soon")))
                .putAll(doc("a", 2))
                .build();

        assertThat(line(repeated, true)).isEqualTo("{\"_id\":2,\"a\":1,\"b\":{\"$date\":\"soon\"},\"a\":2}\n");
        assertThat(notices)
                .satisfiesExactly(
                        notice -> assertThat(notice).contains("_id 2", "named like a type"),
                        notice -> assertThat(notice).contains("_id 2", "field name twice"));
    }

    private String line(RawBsonDocument document, boolean relaxed) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        Output out = new Output(bytes);
        new JsonLines(out, relaxed, notices::add).write(Value.of(document));
        out.flush();
        return bytes.toString(UTF_8);
    }
}
