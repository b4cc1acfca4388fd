package dev.shardkit.it.faults;

import com.mongodb.ReadPreference;
import dev.shardkit.cluster.Route;
import dev.shardkit.transfer.ReadOptions;

/** The ways in which a sharded cluster can be read. */
enum Way {
    DIRECT(Route.DIRECT, ReadPreference.primary()),
    MONGOS(Route.MONGOS, ReadPreference.primary()),
    DIRECT_FROM_SECONDARIES(Route.DIRECT, ReadPreference.secondary()),
    MONGOS_FROM_SECONDARIES(Route.MONGOS, ReadPreference.secondary());

    private final Route route;

    @SuppressWarnings("ImmutableEnumChecker")
    private final ReadPreference preference;

    Way(Route route, ReadPreference preference) {
        this.route = route;
        this.preference = preference;
    }

    ReadOptions with(ReadOptions options) {
        return options.withRoute(route).withPreference(preference);
    }

    Route route() {
        return route;
    }

    boolean fromSecondaries() {
        return preference.isSecondaryOk();
    }
}
