"""Forces and 20 steps of a small periodic fluid, with a cut-off and with PME, against the Reference platform."""

import itertools
import sys

import numpy
import openmm

SIDE = 2.4
places = numpy.array(list(itertools.product(range(6), repeat=3))) * 0.4
places += numpy.random.default_rng(int(sys.argv[1])).random(places.shape) * 0.05


def simulate(method, platform):
    system, pairs, bonds = openmm.System(), openmm.NonbondedForce(), openmm.HarmonicBondForce()
    system.setDefaultPeriodicBoxVectors(*(SIDE * numpy.eye(3)))
    pairs.setNonbondedMethod(method)
    for atom in range(len(places)):
        system.addParticle(20)
        pairs.addParticle(0.3 * (-1) ** atom, 0.3, 0.5)
        if atom % 2:
            bonds.addBond(atom - 1, atom, 0.4, 500)
    system.addForce(pairs)
    system.addForce(bonds)
    integrator = openmm.VerletIntegrator(0.001)
    context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName(platform))
    context.setPositions(places)
    integrator.step(20)
    return context.getState(getForces=True).getForces(asNumpy=True)._value


for method in (openmm.NonbondedForce.CutoffPeriodic, openmm.NonbondedForce.PME):
    want, got = simulate(method, "Reference"), simulate(method, "CUDA")
    error = numpy.linalg.norm(got - want) / numpy.linalg.norm(want)
    print("force error", error, file=sys.stderr)
    assert error < 2e-3  # The platforms may choose different grids for PME.
print("agreed")
