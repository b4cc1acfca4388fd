/** What every layer shares: the error type, the job listener and small reactive helpers. */
@NullMarked
package dev.shardkit.support;

import org.jspecify.annotations.NullMarked;
