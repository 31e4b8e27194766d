/* When a training step's collectives are captured in its graphs. NCCL asks that all ranks capture
 * together, and launch only graphs of the same capture. So each process makes an offer in the
 * step's last exchange, and all draw the same conclusion. */
#ifndef DP_PARALLEL_CAPTURE_H
#define DP_PARALLEL_CAPTURE_H

#include "runtime/parallel/agreement.h"
#include "runtime/parallel/cache.h"

dp_capture_offer dp_offer_capture(const dp_workers *workers, const dp_cached_plan *plan);

/* After that exchange: captures the step if it is time to, and says whether to replay it. */
dp_status dp_follow_offers(dp_agreement *agreement, const dp_cached_plan *plan, bool *replays);

#endif
