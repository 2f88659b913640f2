#include "libraries/cudnn/layers/rnn_sequences.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>

namespace ferry::cudnn::layers {
namespace {

void setRnnData(RnnData* descriptor, Type type, cudnnRNNDataLayout_t layout, int steps, int batchSize, int width,
                const int* lengths, const void* fill) {
  floatName(type);
  require(steps > 0 && batchSize > 0 && width > 0 && lengths);
  checkedCount(Size{checkedCount(Size{steps} * batchSize)} * width);
  RnnData data{type,
               upTo(CUDNN_RNN_DATA_LAYOUT_BATCH_MAJOR_UNPACKED, layout),
               steps,
               width,
               {lengths, lengths + batchSize},
               fill ? bitsAt(fill, type) : 0};
  for (int length : data.lengths) upTo(steps, length);
  require(layout != CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED || std::ranges::is_sorted(data.lengths, std::greater()));
  given(descriptor) = std::move(data);
}

void getRnnData(const RnnData* descriptor, Type* type, int* layout, int* steps, int* batchSize, int* width,
                int mostLengths, int* lengths, void* fill) {
  const RnnData& data = given(descriptor);
  require(mostLengths == 0 || (lengths && mostLengths >= std::ssize(data.lengths)));
  giveIfAsked(type, data.type);
  giveIfAsked(layout, data.layout);
  giveIfAsked(steps, data.steps);
  giveIfAsked(batchSize, data.lengths.size());
  giveIfAsked(width, data.width);
  if (mostLengths > 0) std::ranges::copy(data.lengths, lengths);
  if (fill) std::memcpy(fill, &data.fillBits, bytesOf(data.type));
}

}  // namespace

PackedOrder::PackedOrder(const RnnData& data, Arena& workspace) : sequences_(data.lengths.size()), firstRows_{0} {
  require(!data.lengths.empty());
  std::iota(sequences_.begin(), sequences_.end(), 0);
  std::ranges::stable_sort(sequences_, std::greater(), [&](int sequence) { return data.lengths[sequence]; });
  steps_ = data.lengths[sequences_.front()];
  int running = static_cast<int>(sequences_.size());
  for (int step = 0; step < data.steps; ++step) {
    while (running > 0 && data.lengths[sequences_[running - 1]] <= step) --running;
    firstRows_.push_back(firstRows_.back() + running);
  }
  order_ = {workspace.take(1, std::ssize(sequences_), sizeof(int)),
            workspace.take(1, std::ssize(firstRows_), sizeof(int)), checkedCount(data.steps),
            checkedCount(std::ssize(sequences_))};
}

void PackedOrder::uploadTables(const Handle& handle) const {
  upload(handle, order_.sequences, sequences_);
  upload(handle, order_.firstRows, firstRows_);
}

void PackedOrder::pack(const Handle& handle, const RnnData& data, Address outer, const Matrix& packed) const {
  move(handle, data, {.packed = packed.address, .outer = outer});
}

void PackedOrder::unpack(const Handle& handle, const Matrix& packed, const RnnData& data, Address outer,
                         unsigned long long fillBits) const {
  move(handle, data, {.packed = packed.address, .outer = outer, .isUnpacking = true, .fillBits = fillBits});
}

void PackedOrder::move(const Handle& handle, const RnnData& data, RnnPacking packing) const {
  packing.order = order_;
  packing.width = data.width;
  if (data.layout != CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED) {
    const bool isBatchMajor = data.layout == CUDNN_RNN_DATA_LAYOUT_BATCH_MAJOR_UNPACKED;
    packing.stepStride = isBatchMajor ? 1 : slots();
    packing.sequenceStride = isBatchMajor ? data.steps : 1;
  }
  launchThreads(handle, kernelName("packRows", data.type), Size{data.steps} * slots() * data.width, &packing);
}

FERRY_DESCRIPTOR(RNNData, RnnData)
FERRY_CALL(cudnnSetRNNDataDescriptor, setRnnData)
FERRY_CALL(cudnnGetRNNDataDescriptor, getRnnData)

}  // namespace ferry::cudnn::layers
