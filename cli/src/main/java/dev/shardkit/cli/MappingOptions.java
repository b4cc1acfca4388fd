package dev.shardkit.cli;

import dev.shardkit.restore.Mapping;
import dev.shardkit.restore.NewKey;
import dev.shardkit.restore.Rename;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** How a backup is laid onto a deployment. Verifying a restore takes the same options as the restore did. */
final class MappingOptions {
    @Mixin
    private final SelectionOptions selection = new SelectionOptions();

    @Option(
            names = "--rename",
            paramLabel = "FROM=TO",
            converter = Converters.ToRename.class,
            description = "Under other names, as in 'shop.*=copy.*'. May be repeated.")
    private List<Rename> renames = new ArrayList<>();

    @Option(
            names = "--shard-key",
            paramLabel = "NS=KEY",
            converter = Converters.ToNewKey.class,
            description = "Under another shard key, as in 'shop.orders={customerId: \"hashed\"}'. May be repeated.")
    private List<NewKey> keys = new ArrayList<>();

    @Option(names = "--skip-zones", description = "Without zone ranges.")
    private boolean skipZones;

    @Option(names = "--users", description = "With the users and roles of the selected databases.")
    private boolean users;

    Mapping mapping() {
        return new Mapping(selection.selection(), renames, keys, skipZones, users);
    }
}
