package dev.shardkit.verify;

import dev.shardkit.bson.Tally;
import dev.shardkit.repository.Manifest;
import java.util.List;

/**
 * What was verified.
 *
 * @param compared whether a deployment was compared with the backup
 * @param problems a sentence for each damaged file and each difference
 */
public record VerifyResult(Manifest backup, int collections, Tally tally, boolean compared, List<String> problems) {}
