#include "base/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "tests/check.hpp"

using namespace palmcore;

static bool visits_each_item_once(std::size_t count, std::size_t grain) {
  std::vector<int> visits(count);
  parallel_for(count, grain, [&](std::size_t begin, std::size_t end) {
    parallel_for(end - begin, 2, [&](std::size_t from, std::size_t to) {
      for (std::size_t i = from; i < to; ++i) ++visits[begin + i];
    });
  });
  return std::all_of(visits.begin(), visits.end(), [](int n) { return n == 1; });
}

TEST(pool_covers_every_item_once) {
  for (int threads : {1, 2, 7}) {
    set_thread_count(threads);
    for (std::size_t count : {0, 1, 5, 1000}) {
      for (std::size_t grain : {0, 1, 7, 5000}) CHECK(visits_each_item_once(count, grain));
    }
  }
}

TEST(pool_serves_many_callers) {
  std::atomic<int> wrong{0};
  std::vector<std::thread> callers;
  for (int i = 0; i < 4; ++i) {
    callers.emplace_back([&] {
      for (int round = 0; round < 100; ++round) wrong += !visits_each_item_once(200, 3);
    });
  }
  for (auto& caller : callers) caller.join();
  CHECK(wrong == 0);
}

TEST(pool_stops_every_thread_on_the_first_error) {
  std::string message;
  try {
    parallel_for(50, 1, [](std::size_t begin, std::size_t) {
      if (begin == 0) throw std::runtime_error("first");
      for (;;) check_interrupt();
    });
  } catch (const std::runtime_error& error) {
    message = error.what();
  }
  CHECK(message == "first");
  CHECK(visits_each_item_once(100, 1));
}

TEST(pool_obeys_the_interrupt_poll) {
  set_interrupt_poll([] { throw std::runtime_error("stop"); });
  bool stopped = false;
  try {
    parallel_for(8, 1, [](std::size_t, std::size_t) {
      for (;;) check_interrupt();
    });
  } catch (const std::runtime_error&) {
    stopped = true;
  }
  set_interrupt_poll(nullptr);
  CHECK(stopped);
}
