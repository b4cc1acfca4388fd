package dev.shardkit.prune;

/**
 * Why a backup stays.
 *
 * @param detail its rank among the last, or its day, week or month; empty for the other rules
 */
public record Reason(Rule rule, String detail) {
    public enum Rule {
        LAST("last"),
        DAILY("daily"),
        WEEKLY("weekly"),
        MONTHLY("monthly"),
        WINDOW("in the window"),
        WINDOW_START("the window starts from it"),
        RECORDINGS("recorded changes start from it"),
        FUTURE("dated in the future"),
        WRITING("its backup job has not ended"),
        PARENT("an unfinished backup builds on it"),
        READING("a job is reading it"),
        NOT_NAMED("not the one named");

        private final String words;

        Rule(String words) {
            this.words = words;
        }
    }

    static Reason of(Rule rule) {
        return new Reason(rule, "");
    }

    @Override
    public String toString() {
        return (rule.words + " " + detail).strip();
    }
}
