// Convolutions through the graph API, against a plain model.
#include "tests/libraries/cudnn_convolution/model.h"

namespace {

using Name = cudnnBackendAttributeName_t;
using Type = cudnnBackendAttributeType_t;

struct Setting {
  template <class T>
  Setting(Name name, Type type, const std::vector<T>& values)
      : name(name), type(type), count(values.size()), bytes(values.size() * sizeof(T)) {
    std::memcpy(bytes.data(), values.data(), bytes.size());
  }
  Setting(Name name, Type type, auto value) : Setting(name, type, std::vector{value}) {}
  Setting(Name name, const Ints& values)
      : Setting(name, CUDNN_TYPE_INT64, std::vector<int64_t>(values.begin(), values.end())) {}
  Setting(Name name, void* descriptor) : Setting(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, descriptor) {}

  Name name;
  Type type;
  int64_t count;
  std::vector<char> bytes;
};

class Graphs : public Dnn {
 protected:
  ~Graphs() override {
    for (void* descriptor : descriptors_) EXPECT_OK(cudnnBackendDestroyDescriptor(descriptor));
  }

  void* create(cudnnBackendDescriptorType_t kind) {
    EXPECT_OK(cudnnBackendCreateDescriptor(kind, &descriptors_.emplace_back()));
    return descriptors_.back();
  }

  void* build(cudnnBackendDescriptorType_t kind, std::initializer_list<Setting> settings,
              cudnnStatus_t wanted = CUDNN_STATUS_SUCCESS) {
    void* descriptor = create(kind);
    for (const auto& [name, type, count, bytes] : settings)
      EXPECT_OK(cudnnBackendSetAttribute(descriptor, name, type, count, bytes.data()));
    EXPECT_EQ(cudnnBackendFinalize(descriptor), wanted) << kind;
    return descriptor;
  }

  void* tensor(int id, const HostTensor& host, bool isVirtual = false) {
    return build(CUDNN_BACKEND_TENSOR_DESCRIPTOR,
                 {{CUDNN_ATTR_TENSOR_UNIQUE_ID, Ints{id}},
                  {CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT},
                  {CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, Ints{4}},
                  {CUDNN_ATTR_TENSOR_DIMENSIONS, host.sizes},
                  {CUDNN_ATTR_TENSOR_STRIDES, host.strides},
                  {CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN, static_cast<char>(isVirtual)}});
  }
  void* tensor(Model::Role role) { return tensor(role, model.tensors[role]); }

  void* settings() {
    const Geometry& geometry = model.geometry;
    Ints after = geometry.padding;
    for (int& padding : after) padding += geometry.morePaddingAfter;
    return build(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR,
                 {{CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT},
                  {CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, geometry.mode},
                  {CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, Ints{2}},
                  {CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, geometry.padding},
                  {CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, after},
                  {CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, geometry.strides},
                  {CUDNN_ATTR_CONVOLUTION_DILATIONS, geometry.dilations}});
  }

  void* forward(void* y, cudnnStatus_t wanted = CUDNN_STATUS_SUCCESS) {
    return build(CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
                 {{CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, settings()},
                  {CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, CUDNN_TYPE_FLOAT, 1.0f},
                  {CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, tensor(Model::X)},
                  {CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, tensor(Model::W)},
                  {CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, y}},
                 wanted);
  }

  // Only an addition reads `b`.
  void* pointwise(int mode, void* x, void* b, float bFactor, void* y) {
    void* kind =
        build(CUDNN_BACKEND_POINTWISE_DESCRIPTOR, {{CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, mode}});
    return build(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR,
                 {{CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, kind},
                  {CUDNN_ATTR_OPERATION_POINTWISE_XDESC, x},
                  {CUDNN_ATTR_OPERATION_POINTWISE_BDESC, b},
                  {CUDNN_ATTR_OPERATION_POINTWISE_ALPHA2, CUDNN_TYPE_FLOAT, bFactor},
                  {CUDNN_ATTR_OPERATION_POINTWISE_YDESC, y}});
  }

  // Null if there is no engine.
  void* plan(const std::vector<void*>& operations) {
    void* graph = build(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR,
                        {{CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, dnn},
                         {CUDNN_ATTR_OPERATIONGRAPH_OPS, CUDNN_TYPE_BACKEND_DESCRIPTOR, operations}});
    void* heuristics = build(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR,
                             {{CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph},
                              {CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, CUDNN_HEUR_MODE_A}});
    void* config = create(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
    int64_t found = -1;
    EXPECT_OK(cudnnBackendGetAttribute(heuristics, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1,
                                       &found, &config));
    return found ? build(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR, {{CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, config}})
                 : nullptr;
  }

  // A tensor's id is its place in `tensors`.
  cudnnStatus_t execute(void* plan, std::initializer_list<const OnDevice*> tensors) {
    int64_t bytes = 0;
    EXPECT_OK(
        cudnnBackendGetAttribute(plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1, nullptr, &bytes));
    const DeviceArray<char> workspace((std::vector<char>(bytes + 1)));
    Ints ids(tensors.size());
    std::iota(ids.begin(), ids.end(), 0);
    std::vector<void*> pointers;
    for (const OnDevice* tensor : tensors) pointers.push_back(tensor->get());
    return cudnnBackendExecute(dnn, plan,
                               build(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR,
                                     {{CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, ids},
                                      {CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, pointers},
                                      {CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace.get()}}));
  }

  Model model{{2, 3, 4, 2, {7, 8}, {3, 2}, {1, 0}, {2, 1}, {1, 2}, CUDNN_CROSS_CORRELATION, 2}, Order::ChannelsLast};
  const OnDevice x{model.tensors[0].values, CUDA_R_32F}, w{model.tensors[1].values, CUDA_R_32F},
      y{model.tensors[2].values, CUDA_R_32F};

 private:
  std::vector<void*> descriptors_;
};

TEST_F(Graphs, ForwardWithUnevenPadding) {
  ASSERT_OK(execute(plan({forward(tensor(Model::Y))}), {&x, &w, &y}));
  EXPECT_TRUE(y.holds(model.blended(Model::Y, 1, 0)));
}

TEST_F(Graphs, BackwardData) {
  void* operation = build(CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
                          {{CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC, settings()},
                           {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA, CUDNN_TYPE_FLOAT, 2.0f},
                           {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA, CUDNN_TYPE_FLOAT, 3.0f},
                           {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX, tensor(Model::X)},
                           {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W, tensor(Model::W)},
                           {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY, tensor(Model::Y)}});
  ASSERT_OK(execute(plan({operation}), {&x, &w, &y}));
  EXPECT_TRUE(x.holds(model.blended(Model::X, 2, 3)));
}

TEST_F(Graphs, BackwardFilter) {
  void* operation = build(CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
                          {{CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC, settings()},
                           {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA, CUDNN_TYPE_FLOAT, 1.0f},
                           {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X, tensor(Model::X)},
                           {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW, tensor(Model::W)},
                           {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY, tensor(Model::Y)}});
  ASSERT_OK(execute(plan({operation}), {&x, &w, &y}));
  EXPECT_TRUE(w.holds(model.blended(Model::W, 1, 0)));
}

TEST_F(Graphs, AdditionsAndAReluAreFusedInAnyOrderOfListing) {
  const HostTensor z(model.geometry.ySizes(), Order::WithGaps, model.generator);
  const HostTensor bias({1, 8, 1, 1}, Order::ChannelsFirst, model.generator);
  const OnDevice zData(z.values, CUDA_R_32F), biasData(bias.values, CUDA_R_32F);
  void *sums = tensor(10, z, true), *added = tensor(11, z, true), *biased = tensor(12, z, true);
  void* fused = plan({pointwise(CUDNN_POINTWISE_RELU_FWD, biased, biased, 1, tensor(Model::Y)), forward(sums),
                      pointwise(CUDNN_POINTWISE_ADD, added, tensor(4, bias), 1, biased),
                      pointwise(CUDNN_POINTWISE_ADD, sums, tensor(3, z), -2, added)});
  ASSERT_OK(execute(fused, {&x, &w, &y, &zData, &biasData}));
  EXPECT_TRUE(y.holds(model.result(Model::Y, [&](double sum, double, const Ints& index) {
    return std::max(0.0, sum - 2 * z.values[z.offsetOf(index)].real() + bias.values[index[1]].real());
  })));
}

TEST_F(Graphs, FerryHasNoEngineForOthers) {
  constexpr int kMultiply = 1;
  void* sums = tensor(10, model.tensors[Model::Y], true);
  testing::internal::CaptureStderr();
  EXPECT_EQ(plan({forward(sums), pointwise(kMultiply, sums, sums, 1, tensor(Model::Y))}), nullptr);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("that is not one convolution"));
  EXPECT_EQ(plan({forward(sums)}), nullptr);
}

TEST_F(Graphs, RejectMisuse) {
  forward(tensor(Model::X), CUDNN_STATUS_BAD_PARAM);
  void* empty = build(CUDNN_BACKEND_TENSOR_DESCRIPTOR, {}, CUDNN_STATUS_BAD_PARAM);
  int64_t id = 0;
  EXPECT_EQ(cudnnBackendGetAttribute(empty, CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, 1, nullptr, &id),
            CUDNN_STATUS_NOT_INITIALIZED);
  EXPECT_EQ(cudnnBackendSetAttribute(empty, CUDNN_ATTR_ENGINE_GLOBAL_INDEX, CUDNN_TYPE_INT64, 1, &id),
            CUDNN_STATUS_BAD_PARAM);
  EXPECT_EQ(cudnnBackendSetAttribute(tensor(Model::X), CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, 1, &id),
            CUDNN_STATUS_NOT_INITIALIZED);
  EXPECT_EQ(execute(plan({forward(tensor(Model::Y))}), {&x, &w}), CUDNN_STATUS_BAD_PARAM) << "y is missing";
}

}  // namespace
