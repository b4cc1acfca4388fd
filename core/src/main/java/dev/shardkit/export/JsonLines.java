package dev.shardkit.export;

import static dev.shardkit.bson.Bytes.int32;
import static dev.shardkit.bson.Bytes.int64;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import dev.shardkit.bson.Bytes;
import dev.shardkit.bson.Types;
import dev.shardkit.bson.Value;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.EnumSet;
import java.util.HexFormat;
import java.util.Set;
import java.util.function.Consumer;
import org.bson.BSONException;
import org.bson.types.Decimal128;

/**
 * Writes documents as lines of Extended JSON, straight from their bytes. The driver would decode every string, and
 * replace what is not UTF-8 without a word.
 */
final class JsonLines {
    private static final long YEAR_10000 = 253_402_300_800_000L;
    private static final byte OLD_BINARY = 2;
    private static final HexFormat HEX = HexFormat.of();
    private static final Hasher64 XXH3 = Hashing.xxh3_64();
    private static final Set<String> TYPE_NAMES = Set.of(
            "$binary",
            "$code",
            "$date",
            "$dbPointer",
            "$maxKey",
            "$minKey",
            "$numberDecimal",
            "$numberDouble",
            "$numberInt",
            "$numberLong",
            "$oid",
            "$regex",
            "$regularExpression",
            "$scope",
            "$symbol",
            "$timestamp",
            "$undefined",
            "$uuid");

    private final Output out;
    private final boolean relaxed;
    private final Set<Caveat> caveats = EnumSet.noneOf(Caveat.class);
    private final Consumer<String> notices;
    private Value current = Value.NULL;
    private byte[] bytes = {};
    private int at;

    /** Hashes of the field names so far, in each document that is open. */
    private long[] names = new long[64];

    private int nameCount;

    /** @param notices hears of each kind of {@link Caveat} once */
    JsonLines(Output out, boolean relaxed, Consumer<String> notices) {
        this.out = out;
        this.relaxed = relaxed;
        this.notices = notices;
    }

    void write(Value document) {
        current = document;
        bytes = document.bytes();
        at = document.at();
        document();
        out.put('\n');
    }

    boolean met(Caveat caveat) {
        return caveats.contains(caveat);
    }

    private void document() {
        int firstName = nameCount;
        out.put('{');
        at += Integer.BYTES;
        while (bytes[at] != Types.END) {
            byte type = bytes[at++];
            if (nameCount > firstName) {
                out.put(',');
            }
            name();
            out.put(':');
            value(type);
        }
        at++;
        out.put('}');
        Arrays.sort(names, firstName, nameCount);
        for (int i = firstName + 1; i < nameCount; i++) {
            if (names[i] == names[i - 1]) {
                meet(Caveat.REPEATED_NAME);
            }
        }
        nameCount = firstName;
    }

    private void name() {
        int start = at;
        cString();
        int length = at - 1 - start;
        if (nameCount == names.length) {
            names = Arrays.copyOf(names, 2 * nameCount);
        }
        names[nameCount++] = XXH3.hashBytesToLong(bytes, start, length);
        if (bytes[start] == '$' && TYPE_NAMES.contains(new String(bytes, start, length, UTF_8))) {
            meet(Caveat.TYPE_LOOKALIKE);
        }
    }

    private void array() {
        out.put('[');
        at += Integer.BYTES;
        for (boolean first = true; bytes[at] != Types.END; first = false) {
            byte type = bytes[at];
            at = Bytes.afterCString(bytes, at + 1);
            if (!first) {
                out.put(',');
            }
            value(type);
        }
        at++;
        out.put(']');
    }

    private void value(byte type) {
        switch (type) {
            case Types.DOCUMENT -> document();
            case Types.ARRAY -> array();
            case Types.STRING -> string();
            case Types.INT32 -> number("$numberInt", Integer.toString(takeInt()), relaxed);
            case Types.INT64 -> number("$numberLong", Long.toString(takeLong()), relaxed);
            case Types.DOUBLE -> {
                double real = Double.longBitsToDouble(takeLong());
                number("$numberDouble", Double.toString(real), relaxed && Double.isFinite(real));
            }
            case Types.DECIMAL -> {
                long low = takeLong();
                wrapped(
                        "$numberDecimal",
                        Decimal128.fromIEEE754BIDEncoding(takeLong(), low).toString());
            }
            case Types.OBJECT_ID -> objectId();
            case Types.BOOLEAN -> out.put(bytes[at++] == 0 ? "false" : "true");
            case Types.NULL -> out.put("null");
            case Types.DATE -> date(takeLong());
            case Types.BINARY -> binary();
            default -> {
                out.put('{');
                rare(type);
                out.put('}');
            }
        }
    }

    private void rare(byte type) {
        switch (type) {
            case Types.UNDEFINED -> out.put("\"$undefined\":true");
            case Types.MIN_KEY -> out.put("\"$minKey\":1");
            case Types.MAX_KEY -> out.put("\"$maxKey\":1");
            case Types.TIMESTAMP -> {
                long time = takeLong();
                out.put("\"$timestamp\":{\"t\":" + (time >>> 32) + ",\"i\":" + (time & 0xffffffffL) + "}");
            }
            case Types.CODE, Types.SYMBOL -> {
                out.put(type == Types.CODE ? "\"$code\":" : "\"$symbol\":");
                string();
            }
            case Types.CODE_WITH_SCOPE -> {
                at += Integer.BYTES;
                rare(Types.CODE);
                out.put(",\"$scope\":");
                document();
            }
            case Types.REGEX -> {
                out.put("\"$regularExpression\":{\"pattern\":");
                cString();
                out.put(",\"options\":");
                cString();
                out.put('}');
            }
            case Types.DB_POINTER -> {
                out.put("\"$dbPointer\":{\"$ref\":");
                string();
                out.put(",\"$id\":");
                objectId();
                out.put('}');
            }
            default -> throw new BSONException("unknown BSON type " + type);
        }
    }

    private void number(String type, String digits, boolean plain) {
        if (plain) {
            out.put(digits);
        } else {
            wrapped(type, digits);
        }
    }

    private void wrapped(String type, String text) {
        out.put("{\"");
        out.put(type);
        out.put("\":\"");
        out.put(text);
        out.put("\"}");
    }

    private void objectId() {
        wrapped("$oid", HEX.formatHex(bytes, at, at + 12));
        at += 12;
    }

    private void date(long millis) {
        if (relaxed && millis >= 0 && millis < YEAR_10000) {
            wrapped("$date", Instant.ofEpochMilli(millis).toString());
        } else {
            out.put("{\"$date\":");
            wrapped("$numberLong", Long.toString(millis));
            out.put('}');
        }
    }

    private void binary() {
        int length = takeInt();
        byte subtype = bytes[at++];
        int end = at + length;
        // That subtype starts with its length once more, which a reader puts back.
        if (subtype == OLD_BINARY && length >= Integer.BYTES && int32(bytes, at) == length - Integer.BYTES) {
            at += Integer.BYTES;
        }
        out.put("{\"$binary\":{\"base64\":\"");
        while (at < end) {
            int piece = Math.min(end - at, 3 << 12);
            out.put(Base64.getEncoder().encode(Arrays.copyOfRange(bytes, at, at + piece)));
            at += piece;
        }
        out.put("\",\"subType\":\"");
        out.put(HEX.toHexDigits(subtype));
        out.put("\"}}");
    }

    private void string() {
        int length = takeInt();
        text(at + length - 1);
    }

    private void cString() {
        text(Bytes.afterCString(bytes, at) - 1);
    }

    /** Escapes all control characters, not only those that JSON asks for, so that none can steer a terminal. */
    private void text(int end) {
        out.put('"');
        int written = at;
        int next = at;
        while (next < end) {
            byte first = bytes[next];
            if (first >= ' ' && first != '"' && first != '\\' && first != 0x7f) {
                next++;
                continue;
            }
            int length = first >= 0 ? 1 : sequenceLength(next);
            boolean highControl = length == 2 && first == (byte) 0xc2 && bytes[next + 1] < (byte) 0xa0;
            if (length > 1 && !highControl) {
                next += length;
                continue;
            }
            out.put(bytes, written, next);
            if (length == 0) {
                meet(Caveat.INVALID_TEXT);
                out.put("\\ufffd");
            } else {
                escape(bytes[next + length - 1]);
            }
            next += Math.max(1, length);
            written = next;
        }
        out.put(bytes, written, end);
        out.put('"');
        at = end + 1;
    }

    private void escape(byte character) {
        int common = "\"\\\n\r\t".indexOf(character);
        out.put('\\');
        out.put(common >= 0 ? "\"\\nrt".substring(common, common + 1) : "u00" + HEX.toHexDigits(character));
    }

    /** Of the UTF-8 sequence that starts here; 0 if none does. The zero after a text ends one that is cut short. */
    private int sequenceLength(int start) {
        int first = bytes[start] & 0xff;
        int second = bytes[start + 1] & 0xff;
        boolean overlong = first < 0xc2 || (first == 0xe0 && second < 0xa0) || (first == 0xf0 && second < 0x90);
        boolean noCharacter = first > 0xf4 || (first == 0xed && second > 0x9f) || (first == 0xf4 && second > 0x8f);
        if (overlong || noCharacter) {
            return 0;
        }
        int length = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
        for (int i = 1; i < length; i++) {
            if ((bytes[start + i] & 0xc0) != 0x80) {
                return 0;
            }
        }
        return length;
    }

    private void meet(Caveat caveat) {
        if (caveats.add(caveat)) {
            notices.accept(caveat.about(current));
        }
    }

    private int takeInt() {
        at += Integer.BYTES;
        return int32(bytes, at - Integer.BYTES);
    }

    private long takeLong() {
        at += Long.BYTES;
        return int64(bytes, at - Long.BYTES);
    }
}
