/** Moving documents as raw batches: scanning them out of a snapshot, and loading them into a collection. */
@NullMarked
package dev.shardkit.transfer;

import org.jspecify.annotations.NullMarked;
