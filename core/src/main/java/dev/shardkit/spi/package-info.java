/** What plugins implement. They are found by {@link java.util.ServiceLoader}. */
@NullMarked
package dev.shardkit.spi;

import org.jspecify.annotations.NullMarked;
