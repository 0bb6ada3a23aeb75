#include <atomic>
#include <chrono>
#include <exception>
#include <thread>
#include <utility>
#include <vector>

#include "base/parallel.hpp"
#include "binding.hpp"

#if !defined(_WIN32)
#include <pthread.h>
#endif

namespace palmcore::python {
namespace {

auto& topics() {
  static std::vector<std::pair<const char*, void (*)(py::module_&)>> all;
  return all;
}

unsigned long main_thread = 0;

// Python handles signals on its main thread only.
void raise_pending_signal() {
  if (PyThread_get_thread_ident() != main_thread) return;
  py::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

// A thread that finds the GIL taken sleeps, and waking it costs as much as encoding a crop. But a
// thread that has just left the core is usually back in it within microseconds, so the others spin.
using Clock = std::chrono::steady_clock;
constexpr auto kTurnInPython = std::chrono::microseconds(100);
std::atomic<Clock::time_point> turn_ends;
thread_local Clock::time_point own_turn_ends;

// Waits for one turn at most. Under heavier contention, sleeping on the GIL is the cheaper way.
void await_turn() {
  Clock::time_point now = Clock::now();
  for (const Clock::time_point patience = now + kTurnInPython; now < patience; now = Clock::now()) {
    Clock::time_point current = turn_ends;
    own_turn_ends = now + kTurnInPython;
    if (now >= current && turn_ends.compare_exchange_strong(current, own_turn_ends)) return;
    std::this_thread::yield();
  }
}

void end_turn() { turn_ends.compare_exchange_strong(own_turn_ends, Clock::time_point{}); }

void translate_invalid_argument(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const std::invalid_argument& error) {
    py::set_error(py::module_::import("palmcore.errors").attr("InputError"), error.what());
  }
}

}  // namespace

Topic::Topic(const char* name, void (*bind)(py::module_&)) { topics().emplace_back(name, bind); }

void without_gil(const std::function<void()>& call) {
  PyThreadState* state = PyEval_SaveThread();
  end_turn();
  std::exception_ptr error;
  try {
    call();
  } catch (...) {
    error = std::current_exception();
  }
  await_turn();
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    // An exiting interpreter ends daemon threads by unwinding them here, which would release
    // Python objects without the GIL. Park the thread instead, as Python 3.14 does itself.
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }
  if (error) std::rethrow_exception(error);
}

PYBIND11_MODULE(_core, module) {
  main_thread =
      py::module_::import("threading").attr("main_thread")().attr("ident").cast<unsigned long>();
#if !defined(_WIN32)
  pthread_atfork(nullptr, nullptr, [] { main_thread = PyThread_get_thread_ident(); });
#endif
  set_interrupt_poll(raise_pending_signal);
  py::register_local_exception_translator(translate_invalid_argument);
  for (auto [name, bind] : topics()) {
    py::module_ submodule = module.def_submodule(name);
    bind(submodule);
  }
}

}  // namespace palmcore::python
