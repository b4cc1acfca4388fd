/** One job on several machines, which meet in the repository. */
@NullMarked
package dev.shardkit.team;

import org.jspecify.annotations.NullMarked;
