/** Times shardkit beside mongodump and mongorestore, as whole processes on a sandbox. Run it with bin/benchmark. */
@NullMarked
package dev.shardkit.benchmark;

import org.jspecify.annotations.NullMarked;
