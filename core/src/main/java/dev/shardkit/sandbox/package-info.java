/** Throw-away MongoDB deployments, as real processes on the loopback address. */
@NullMarked
package dev.shardkit.sandbox;

import org.jspecify.annotations.NullMarked;
