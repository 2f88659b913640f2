"""HOOMD-blue: a charged Lennard-Jones fluid takes the same path on the GPU as on the CPU."""

import itertools
import sys

import hoomd
import numpy

random = numpy.random.default_rng(int(sys.argv[1]))
POSITIONS = (numpy.array(list(itertools.product(range(8), repeat=3))) - 3.5) * 1.2 + random.normal(0, 0.03, (512, 3))


def simulate(device):
    snapshot = hoomd.Snapshot()
    snapshot.configuration.box = [9.6, 9.6, 9.6, 0, 0, 0]
    snapshot.particles.N, snapshot.particles.types = 512, ["A"]
    snapshot.particles.position[:] = POSITIONS
    snapshot.particles.charge[:] = [0.5, -0.5] * 256
    simulation = hoomd.Simulation(device(notice_level=1), seed=1)
    simulation.create_state_from_snapshot(snapshot)
    neighbours = hoomd.md.nlist.Cell(0.4)
    pairs = hoomd.md.pair.LJ(neighbours, 2.5)
    pairs.params["A", "A"] = {"epsilon": 1, "sigma": 1}
    charges = hoomd.md.long_range.pppm.make_pppm_coulomb_forces(neighbours, (16, 16, 16), 5, 2.5)
    methods = [hoomd.md.methods.ConstantVolume(hoomd.filter.All())]
    simulation.operations.integrator = hoomd.md.Integrator(0.005, forces=[pairs, *charges], methods=methods)
    simulation.run(20)
    return pairs.energy, simulation.state.get_snapshot().particles.velocity.copy()


for got, want in zip(simulate(hoomd.device.GPU), simulate(hoomd.device.CPU), strict=True):
    numpy.testing.assert_allclose(got, want, rtol=1e-3, atol=1e-3)
print("agreed")
