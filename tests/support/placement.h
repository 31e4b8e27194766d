/* Where a suite's replicas run:
 *
 *   cpu         cpu,cpu,...
 *   gpu         one GPU, repeated
 *   multi_gpu   distinct GPUs, last first, so that the first listed device is never cuda:0 */
#ifndef DPAR_TESTS_PLACEMENT_H
#define DPAR_TESTS_PLACEMENT_H

#include <dpar/dpar.h>

#include <stdbool.h>

bool on_cpu(void);
bool on_gpus(void); /* `gpu` or `multi_gpu` */
bool on_multi_gpu(void);

/* False on GPUs in a build without cuDNN. */
bool can_convolve(void);

/* The GPUs that this build can run; 0 on `cpu`. */
int gpu_count(void);

/* One of three values, by placement. Handles cost little on the CPU and seconds with NCCL. */
int by_placement(int cpu, int gpu, int multi_gpu);

/* The replica count for a test that wants more than one: 3, or on `multi_gpu` every GPU. */
int several(void);

/* Entry `index` of this placement's lists. Past the last GPU, `multi_gpu` starts over. */
dp_device device_at(int index);

/* A device's label, and a list of `replicas` devices. The text lasts until the test ends. */
const char *label_of(dp_device device);
const char *devices(int replicas);

/* For the runner. find_gpus returns why the placement cannot run, or NULL if it can. */
bool choose_placement(const char *name);
const char *find_gpus(bool will_fork);

#endif
