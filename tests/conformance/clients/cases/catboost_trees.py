"""CatBoost: trees grown on the GPU, from numbers and categories, fit about as well as those grown on the CPU."""

import sys

import catboost
import numpy
import pandas

random = numpy.random.default_rng(int(sys.argv[1]))
features = pandas.DataFrame(random.random((2000, 4))).assign(kind=random.integers(0, 5, 2000))
labels = features[0] + features[1] + features["kind"] % 2
errors = []
for device in ("CPU", "GPU"):
    model = catboost.CatBoostRegressor(
        10, 0.3, 4, task_type=device, verbose=0, gpu_ram_part=0.05, boosting_type="Plain"
    )
    model.fit(features, labels, cat_features=["kind"])
    errors.append(numpy.std(model.predict(features) - labels))
assert errors[1] < 1.3 * errors[0] < numpy.std(labels) / 2, errors
print("agreed")
