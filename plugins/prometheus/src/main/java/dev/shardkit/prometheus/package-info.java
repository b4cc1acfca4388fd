/** Serves the metrics of a schedule to Prometheus. */
@NullMarked
package dev.shardkit.prometheus;

import org.jspecify.annotations.NullMarked;
