/** Shard keys and chunks: which shard a document belongs on, worked out as the server does. */
@NullMarked
package dev.shardkit.routing;

import org.jspecify.annotations.NullMarked;
