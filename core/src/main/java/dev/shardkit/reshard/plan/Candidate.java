package dev.shardkit.reshard.plan;

import dev.shardkit.catalog.Definition;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.routing.ZoneRange;
import java.util.List;

/**
 * One key, judged.
 *
 * @param definition the collection's under this key; its present one if it cannot have the key
 * @param problems why the collection cannot be resharded to it
 * @param warnings what can go wrong with it
 * @param costs what it changes for applications
 */
public record Candidate(
        Definition definition,
        KeyProfile profile,
        Spread spread,
        List<String> problems,
        List<String> warnings,
        List<String> costs) {
    public ShardKey key() {
        return spread.table().key();
    }

    /** With every field of the key in each bound, as the server holds them. */
    public List<ZoneRange> zones() {
        return spread.zones();
    }
}
