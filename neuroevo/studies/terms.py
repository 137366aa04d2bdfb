"""Which searches are run on other terms than the first two releases ran them on.

A study finds finished work by a digest of its settings. For these searches the digest also holds NEW_TERMS, so that
they are made again, and no method has some seeds on the old terms and some on the new.
"""

from neuroevo.config.population_spec import PopulationSpec
from neuroevo.networks.encodings import Direct, Layered
from neuroevo.search.parts.episode_count import AUTO

NEW_TERMS = {"terms": 2}
FIRST_VERSION_WITH_NEW_TERMS = 3
"""Of the checkpoints' format."""


def has_new_terms(spec: PopulationSpec) -> bool:
    """Whether its last generations could go without a validation, or its network ignored the `neat` section."""
    algorithm = spec.build(seed=0)
    if algorithm.population < spec.size or any(problem.settings.episodes == AUTO for problem in spec.problems):
        return True
    encoding = algorithm.encoding
    if spec.neat.sets_bounds and not spec.algorithm.traits.mutates_genes:
        return True
    if isinstance(encoding, Layered):
        return spec.neat.output_activation is not None
    return not isinstance(encoding, Direct)
