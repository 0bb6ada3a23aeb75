// The thread pool. It may be used from many threads at once, and after fork.
#pragma once

#include <cstddef>
#include <functional>

namespace palmcore {

inline constexpr int kMaxThreads = 1024;

int thread_count();
// Zero restores the default: the processors that this process may run on, up to the quota.
void set_thread_count(int count);
// The processors' worth of time that a container allows.
void set_processor_quota(int count);

// Calls body(begin, end) on consecutive ranges of `grain` items that cover [0, count). The ranges
// do not depend on the number of threads. The first exception stops the loop and is rethrown here.
// A nested call, or one made while the pool is busy, runs on the calling thread.
void parallel_for(std::size_t count, std::size_t grain,
                  const std::function<void(std::size_t, std::size_t)>& body);

// Throws if the host asked to stop or the enclosing parallel_for failed. parallel_for calls it
// between ranges; a body that may run for more than a tenth of a second calls it too.
void check_interrupt();

// `poll` throws to stop the current call. It runs at most every 50 ms, on threads outside the pool.
void set_interrupt_poll(void (*poll)());

}  // namespace palmcore
