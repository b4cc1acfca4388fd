/** Changing a live collection's shard key: a copy is kept current, filled, compared and renamed into place. */
@NullMarked
package dev.shardkit.reshard;

import org.jspecify.annotations.NullMarked;
