package dev.shardkit.repository;

/** What one guess at a passphrase costs under Argon2id. Every command that opens the repository pays it once. */
public record KeyCost(int memoryMib, int passes) {
    public static final int LEAST_MIB = 19;

    /** More would not fit into the heap beside a running job. */
    public static final int MOST_MIB = 128;

    public static final int LEAST_PASSES = 2;
    public static final int MOST_PASSES = 100;
    public static final KeyCost DEFAULT = new KeyCost(32, 2);

    public KeyCost {
        if (memoryMib < LEAST_MIB || memoryMib > MOST_MIB || passes < LEAST_PASSES || passes > MOST_PASSES) {
            throw new IllegalArgumentException("Argon2id takes " + LEAST_MIB + " to " + MOST_MIB + " MiB and "
                    + LEAST_PASSES + " to " + MOST_PASSES + " passes, not " + memoryMib + " and " + passes + ".");
        }
    }

    @Override
    public String toString() {
        return "Argon2id, " + memoryMib + " MiB, " + passes + " passes";
    }
}
