/** Talking to a deployment: connections, topology, cursors, snapshot times and retries. */
@NullMarked
package dev.shardkit.cluster;

import org.jspecify.annotations.NullMarked;
