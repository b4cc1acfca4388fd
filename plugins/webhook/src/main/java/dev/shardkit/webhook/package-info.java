/** Posts alerts to chat tools and other webhooks. */
@NullMarked
package dev.shardkit.webhook;

import org.jspecify.annotations.NullMarked;
