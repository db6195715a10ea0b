/* The files that a pattern with %n has left on disk, from this process and from others. */
#pragma once

#include "profile/runtime/options/outputs.h"

/* Whether a file's name tells its number and its process. The other two need that. */
bool pfa_series_is_legible(const struct pattern *pattern);

/* The highest number among this process's files, or 0. */
uint64_t pfa_series_last_number(const struct pattern *pattern);

/* Removes all but the `kept` newest of this process's files, and all but the `kept` newest of those
 * that ended processes left. Returns 0, or the first errno. */
int pfa_series_prune(const struct pattern *pattern, size_t kept);
