// Which threads are inside a call. That lets exit wait for them, and lets a call borrow an object without counting a
// reference: whoever withdraws the object leaves one with each borrower whose call is using it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

namespace ferry::driver {

// The part of a thread's state that other threads see. It is never destroyed, but passes to a later thread.
class alignas(64) Visitor {
 public:
  // A set of visitors. Beyond 64 of them several share a bit, so it may name too many.
  using Set = uint64_t;
  // A call borrows at most one of each.
  enum class Kind : uint8_t { Stream, Event };

  // Held for the length of a call. Calls may nest.
  class Visit {
   public:
    explicit Visit(Visitor& visitor) : visitor_(visitor), outer_(visitor.depth_++) {}
    Visit(const Visit&) = delete;
    ~Visit() {
      for (auto& number : visitor_.inUse_) number.store(0, std::memory_order_release);
      if (visitor_.keeps_ && !outer_) visitor_.letGo();
      visitor_.depth_.store(outer_, std::memory_order_release);
    }

   private:
    Visitor& visitor_;
    const int outer_;
  };

  static Visitor& claim();
  void vacate() { claimed_ = false; }
  static bool anyIsInACall();

  // Ends the borrowers' right to the object with this number, though it stays alive for the calls that are using it.
  static void recall(Set borrowers, uint64_t number, const std::shared_ptr<const void>& object);
  void use(Kind kind, uint64_t number) { inUse_[static_cast<size_t>(kind)] = number; }
  // What it has borrowed is good while this stays the same. It is never 0.
  uint64_t term() const { return term_; }
  Set bit() const { return bit_; }

 private:
  [[gnu::cold]] void letGo();

  Visitor* next_ = nullptr;
  Set bit_ = 1;
  std::atomic<bool> claimed_ = true, keeps_ = false;
  std::atomic<int> depth_ = 0;
  std::atomic<uint64_t> term_ = 1;
  std::array<std::atomic<uint64_t>, 2> inUse_{};  // By Kind.
  std::mutex keptMutex_;
  std::vector<std::shared_ptr<const void>> kept_;
};

}  // namespace ferry::driver
