/** Judges shard keys on a sample, checks that a collection can be resharded, and lays out its new chunks. */
@NullMarked
package dev.shardkit.reshard.plan;

import org.jspecify.annotations.NullMarked;
