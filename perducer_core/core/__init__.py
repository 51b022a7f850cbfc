"""Settings, table schemas, errors, files and the cache: what every other folder builds on."""
