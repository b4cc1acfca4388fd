package dev.shardkit.benchmark;

import java.util.List;
import java.util.SplittableRandom;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** Text in a made-up language where, as in real ones, a few words are very common. */
final class Words {
    private static final String CONSONANTS = "bcdfghklmnprstvw";
    private static final String VOWELS = "aeiou";
    private static final List<String> VOCABULARY = vocabulary(2_000);

    private Words() {}

    static String phrase(SplittableRandom random, int words) {
        var phrase = new StringJoiner(" ");
        for (int i = 0; i < words; i++) {
            phrase.add(skewed(random, VOCABULARY));
        }
        return phrase.toString();
    }

    static String skewed(SplittableRandom random, List<String> choices) {
        return choices.get(skewedIndex(random, choices.size()));
    }

    /** Below {@code bound}, by Zipf's law. */
    static int skewedIndex(SplittableRandom random, int bound) {
        return Math.min(bound, (int) StrictMath.pow(bound + 1, random.nextDouble())) - 1;
    }

    private static List<String> vocabulary(int size) {
        var random = new SplittableRandom(1);
        return Stream.generate(() -> word(random)).limit(size).toList();
    }

    private static String word(SplittableRandom random) {
        var word = new StringBuilder();
        for (int syllables = random.nextInt(2, 5); syllables > 0; syllables--) {
            word.append(CONSONANTS.charAt(random.nextInt(CONSONANTS.length())))
                    .append(VOWELS.charAt(random.nextInt(VOWELS.length())));
        }
        return word.toString();
    }
}
