#include "base/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <stdexcept>
#include <string>
#include <system_error>
#include <thread>

#if !defined(_WIN32)
#include <pthread.h>
#include <sched.h>
#endif

namespace palmcore {
namespace {

using Clock = std::chrono::steady_clock;
using Body = std::function<void(std::size_t, std::size_t)>;

constexpr auto kPollInterval = std::chrono::milliseconds(50);
// Waking a sleeping thread costs more than many short loops do, so waits begin by spinning.
constexpr auto kSpinTime = std::chrono::microseconds(100);

struct Cancelled {};

struct Job {
  std::size_t count, grain;
  const Body& body;
  std::atomic<std::size_t> next{0};
  std::atomic<bool> failed{false};
  std::exception_ptr error{};

  void record_failure() {
    if (!failed.exchange(true)) error = std::current_exception();
  }
};

std::atomic<int> chosen_threads{0}, processor_quota{kMaxThreads};
std::atomic<void (*)()> interrupt_poll{nullptr};
thread_local Job* current_job = nullptr;
thread_local bool is_worker = false;

void work_on(Job& job) {
  current_job = &job;
  try {
    for (std::size_t begin; (begin = job.next.fetch_add(job.grain)) < job.count;) {
      check_interrupt();
      job.body(begin, std::min(begin + job.grain, job.count));
    }
  } catch (...) {
    job.record_failure();
  }
  current_job = nullptr;
}

template <class Condition>
void spin_until(Condition condition) {
  const auto deadline = Clock::now() + kSpinTime;
  while (!condition() && Clock::now() < deadline) std::this_thread::yield();
}

class Pool {
 public:
  // Returns false, having done nothing, if another thread is using the pool.
  bool try_run(Job& job, int helpers) {
    if (busy_.exchange(true)) return false;
    open(job, helpers);
    work_on(job);
    close(job);
    busy_ = false;
    return true;
  }

 private:
  void open(Job& job, int helpers) {
    std::lock_guard lock(mutex_);
    try {
      for (; workers_ < helpers; ++workers_) std::thread([this] { serve(); }).detach();
    } catch (const std::exception&) {
      // Out of threads or memory: those that we have will do the work.
    }
    job_ = &job;
    vacancies_ = helpers;
    for (int i = 0; i < helpers; ++i) job_opened_.notify_one();
  }

  void close(Job& job) {
    std::unique_lock lock(mutex_);
    vacancies_ = 0;
    const auto all_left = [this] { return working_ == 0; };
    do {
      lock.unlock();
      spin_until(all_left);
      try {
        if (!job.failed) check_interrupt();
      } catch (...) {
        job.record_failure();
      }
      lock.lock();
    } while (!worker_left_.wait_for(lock, kPollInterval, all_left));
  }

  void serve() {
    is_worker = true;
    const auto wanted = [this] { return vacancies_ > 0; };
    for (;;) {
      spin_until(wanted);
      std::unique_lock lock(mutex_);
      job_opened_.wait(lock, wanted);
      --vacancies_;
      ++working_;
      Job& job = *job_;
      lock.unlock();
      work_on(job);
      lock.lock();
      if (--working_ == 0) worker_left_.notify_one();
    }
  }

  std::atomic<bool> busy_{false};
  std::mutex mutex_;
  std::condition_variable job_opened_, worker_left_;
  Job* job_ = nullptr;
  int workers_ = 0;
  std::atomic<int> vacancies_{0}, working_{0};  // Written under mutex_; spinners read them without.
};

// Never freed: its threads run until exit. A forked child inherits none of them, and perhaps a
// locked mutex, so it starts a new pool in the same place.
Pool* const pool = [] {
#if !defined(_WIN32)
  pthread_atfork(nullptr, nullptr, [] { new (pool) Pool; });
#endif
  return new Pool;
}();

int usable_processors() {
#if defined(__linux__)
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::clamp(int(std::thread::hardware_concurrency()), 1, kMaxThreads);
}

}  // namespace

int thread_count() {
  const int chosen = chosen_threads;
  return chosen > 0 ? chosen : std::min(usable_processors(), processor_quota.load());
}

void set_processor_quota(int count) { processor_quota = std::max(count, 1); }

void set_thread_count(int count) {
  if (count < 0 || count > kMaxThreads) {
    throw std::invalid_argument("the number of threads must be between 1 and " +
                                std::to_string(kMaxThreads));
  }
  chosen_threads = count;
}

void parallel_for(std::size_t count, std::size_t grain, const Body& body) {
  grain = std::clamp<std::size_t>(grain, 1, std::max<std::size_t>(count, 1));
  const std::size_t ranges = (count + grain - 1) / grain;
  if (ranges > 1 && !current_job) {
    const int helpers = int(std::min<std::size_t>(thread_count(), ranges)) - 1;
    Job job{count, grain, body};
    if (helpers > 0 && pool->try_run(job, helpers)) {
      if (job.error) std::rethrow_exception(job.error);
      return;
    }
  }
  for (std::size_t begin = 0; begin < count; begin += grain) {
    if (begin > 0) check_interrupt();
    body(begin, std::min(begin + grain, count));
  }
}

void check_interrupt() {
  if (current_job && current_job->failed) throw Cancelled{};
  const auto poll = interrupt_poll.load();
  if (is_worker || !poll) return;
  thread_local Clock::time_point next_poll;
  if (const auto now = Clock::now(); now >= next_poll) {
    next_poll = now + kPollInterval;
    poll();
  }
}

void set_interrupt_poll(void (*poll)()) { interrupt_poll = poll; }

}  // namespace palmcore
