"""Which searches are run on other terms than earlier releases ran them on.

A study finds finished work by a digest of its settings. For these searches the digest also holds NEW_TERMS or their
algorithm's revision, so that they are made again, and no method has some seeds on the old terms and some on the new.
"""

from collections.abc import Sequence
from typing import Any

from neuroevo.algorithms.traits import FIRST_REVISION
from neuroevo.config.population_spec import PopulationSpec
from neuroevo.networks.encodings import Direct, Layered
from neuroevo.search.parts.episode_count import AUTO

NEW_TERMS = {"terms": 2}
FIRST_VERSION_WITH_NEW_TERMS = 3
FIRST_VERSION_WITH_REVISIONS = 4
"""Both are versions of the checkpoints' format."""


def first_version_for(identity: Sequence[Any]) -> int:
    """The first version of the checkpoints whose release made this search as it is made now."""
    if any(isinstance(item, dict) and list(item) == ["revision"] for item in identity):
        return FIRST_VERSION_WITH_REVISIONS
    return FIRST_VERSION_WITH_NEW_TERMS if NEW_TERMS in identity else 1


def revisions_of(specs: Sequence[PopulationSpec]) -> list[dict[str, int]]:
    """What a digest holds for the algorithms that have been improved since they were released."""
    revisions = [spec.algorithm.traits.revision for spec in specs]
    return [{"revision": revision} for revision in revisions if revision != FIRST_REVISION]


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
