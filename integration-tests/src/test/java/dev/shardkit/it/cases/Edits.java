package dev.shardkit.it.cases;

import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Seeded documents and updates, of the kinds that are easy to replay wrongly. Everything is JSON. */
final class Edits {
    private static final List<String> NAMES = List.of("a", "b", "0", "1", "10", "s", "u", "d", "é");
    private static final List<String> ODD_NAMES = List.of("a.b", "a.0", "0.1", "", "l", "i");
    private static final List<String> SCALARS = List.of(
            "1",
            "-0.0",
            "2.5",
            "{$numberLong: '7'}",
            "{$numberDecimal: '1.10'}",
            "null",
            "true",
            "'text'",
            "{$date: 5}",
            "{$binary: {base64: 'AQID', subType: '00'}}",
            "'" + "long".repeat(30) + "'");

    private final Random random;

    Edits(Random random) {
        this.random = random;
    }

    /** The padding makes the server log a pipeline's result as a diff, which it does only when that is the shorter. */
    String fields() {
        return "pad: '" + "p".repeat(400) + "', a: " + array(2) + ", b: " + object(2) + ", '0': " + value(2)
                + ", 'a.b': " + value(1);
    }

    /** An update's fields but its filter. It may not fit the document, and then the server refuses it. */
    String update() {
        return "u: "
                + switch (random.nextInt(17)) {
                    case 0, 1 -> "{$set: {'" + path() + "': " + value(2) + "}}";
                    case 2 ->
                        "{$set: {'a." + random.nextInt(12) + "': " + value(1) + ", 'b." + any(NAMES) + "': " + value(1)
                                + "}}";
                    case 3 -> "{$unset: {'" + path() + "': 1}}";
                    case 4 -> "{$inc: {'" + path() + "': 1}}";
                    case 5 ->
                        "{$push: {a: {$each: " + array(1) + ", $position: " + random.nextInt(3) + ", $slice: 6}}}";
                    case 6 -> "{$push: {'" + path() + "': " + value(1) + "}}";
                    case 7 -> "{$pop: {a: " + (random.nextBoolean() ? 1 : -1) + "}}";
                    case 8 -> "{$pull: {a: null}}";
                    case 9 -> "{$rename: {'" + path() + "': '" + path() + "'}}";
                    case 10 -> "{$set: {'a.$[each]': " + value(1) + "}}, arrayFilters: [{each: {$type: 'number'}}]";
                    case 11 ->
                        "[{$set: {a: {$cond: [{$isArray: '$a'}, {$slice: ['$a', " + random.nextInt(4)
                                + "]}, {$literal: " + array(2) + "}]}}}]";
                    case 12 ->
                        "[{$replaceWith: {$setField: {input: '$$ROOT', field: '" + any(ODD_NAMES)
                                + "', value: {$literal: " + value(2) + "}}}}]";
                    case 13 -> "[{$replaceWith: {$unsetField: {input: '$$ROOT', field: '" + any(ODD_NAMES) + "'}}}]";
                    case 14 ->
                        "[{$replaceWith: {$mergeObjects: [{$arrayToObject: {$filter: {input: {$objectToArray: '$$ROOT'}, cond: {$ne: ['$$this.k', 'b']}}}}, {b: '$b'}]}}]";
                    case 15 ->
                        "[{$set: {b: {$mergeObjects: [{$literal: " + object(1)
                                + "}, {$cond: [{$eq: [{$type: '$b'}, 'object']}, '$b', {}]}]}}}]";
                    default -> "[{$set: {'" + any(NAMES) + "': {$literal: " + value(3) + "}}}]";
                };
    }

    private String path() {
        return Stream.generate(() -> any(NAMES)).limit(1 + random.nextInt(3)).collect(Collectors.joining("."));
    }

    private String value(int depth) {
        int kind = depth == 0 ? 0 : random.nextInt(3);
        return kind == 0 ? any(SCALARS) : kind == 1 ? array(depth) : object(depth);
    }

    private String array(int depth) {
        return Stream.generate(() -> value(depth - 1))
                .limit(random.nextInt(5))
                .collect(Collectors.joining(", ", "[", "]"));
    }

    private String object(int depth) {
        return Stream.generate(() -> any(random.nextInt(5) == 0 ? ODD_NAMES : NAMES))
                .limit(random.nextInt(5))
                .distinct()
                .map(name -> "'" + name + "': " + value(depth - 1))
                .collect(Collectors.joining(", ", "{", "}"));
    }

    private String any(List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
