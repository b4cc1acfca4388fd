package dev.shardkit.export;

import dev.shardkit.repository.Manifest;

/** @param documents how many were written; for a time series, measurements */
public record ExportResult(Manifest backup, long documents) {}
