/* Prometheus's text format. docs/production.md lists the metrics. */
#pragma once

#include "profile/command/serve/counters.h"
#include "profile/support/writer.h"

enum { TOP_SITES = 20 };

/* `counters` have counted the readings. Without a snapshot among them there are no figures. */
void write_metrics(struct writer *out, const struct readings *readings,
                   const struct counters *counters, struct arena *scratch);
