#include "aclblas/state/resources.h"

#include <set>
#include <utility>

#include "aclblas/state/shared.h"

namespace tilewright::acl {
namespace {

// Addresses may repeat: a device without queues may give every stream the same token.
using Record = std::multiset<std::pair<Resource, void*>>;

}  // namespace

void remember(Resource kind, void* address) {
  Shared<Record>::with([&](Record& live) { live.emplace(kind, address); });
}

bool is_live(Resource kind, void* address) {
  return Shared<Record>::with([&](Record& live) { return live.contains({kind, address}); });
}

bool forget(Resource kind, void* address) {
  return Shared<Record>::with([&](Record& live) { return !live.extract({kind, address}).empty(); });
}

void unbind_from_handles(Stream stream) {
  Shared<Record>::with([&](Record& live) {
    for (auto entry = live.lower_bound({Resource::handle, nullptr});
         entry != live.end() && entry->first == Resource::handle; ++entry) {
      Stream expected = stream;
      static_cast<aclblasHandle_t>(entry->second)->stream.compare_exchange_strong(expected, {});
    }
  });
}

Phase enter_phase(Phase phase) {
  static std::atomic<Phase> current = Phase::not_started;
  return current.exchange(phase);
}

}  // namespace tilewright::acl
