// A descriptor of the graph API is a set of attributes. It keeps copies of the descriptors that it is given.
#pragma once

#include <cstring>
#include <map>
#include <memory>
#include <vector>

#include "libraries/cudnn/entry.h"
#include "libraries/cudnn/graph/types.h"

namespace ferry::cudnn::graph {

using Name = cudnnBackendAttributeName_t;
using Type = cudnnBackendAttributeType_t;
using Kind = cudnnBackendDescriptorType_t;

struct Descriptor;
using Descriptors = std::vector<std::shared_ptr<const Descriptor>>;

// An array of one type.
struct Attribute {
  Type type;
  std::vector<char> bytes;
  Descriptors descriptors;  // In place of bytes.
};

struct Descriptor {
  Kind kind;
  bool isFinalized = false;
  std::map<Name, Attribute> attributes;

  bool has(Name name) const { return attributes.contains(name); }

  // These throw if the attribute is missing, or has another type.
  const Attribute& attribute(Name name, Type type) const;
  const Descriptors& parts(Name name) const { return attribute(name, CUDNN_TYPE_BACKEND_DESCRIPTOR).descriptors; }
  const Descriptor& part(Name name, Kind kind) const;

  template <class T>
  std::vector<T> array(Name name, Type type) const {
    const std::vector<char>& bytes = attribute(name, type).bytes;
    std::vector<T> values(bytes.size() / sizeof(T));
    if (!bytes.empty()) std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  template <class T>
  T value(Name name, Type type) const {
    const std::vector<T> values = array<T>(name, type);
    require(values.size() == 1);
    return values[0];
  }

  template <class T>
  T valueOr(T fallback, Name name, Type type) const {
    return has(name) ? value<T>(name, type) : fallback;
  }

  bool flag(Name name) const { return valueOr<char>(0, name, CUDNN_TYPE_BOOLEAN); }
  // It may be a float or a double.
  double number(Name name, double fallback) const;

  template <class T>
  void put(Name name, Type type, const std::vector<T>& values) {
    const auto* bytes = reinterpret_cast<const char*>(values.data());
    attributes[name] = {type, {bytes, bytes + values.size() * sizeof(T)}};
  }
  void put(Name name, const std::vector<Descriptor>& parts);
};

// Checks a descriptor's attributes, and adds those that follow from them.
void finalize(Descriptor& descriptor);

}  // namespace ferry::cudnn::graph
