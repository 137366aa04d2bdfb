from neuroevo.numerics.seeds import Split, episode_seeds


def test_splits_are_disjoint_and_depend_only_on_what_they_should():
    def seeds(split, seed=1, generation=0, scenario="pong"):
        return set(episode_seeds(split, scenario, 1000, seed, generation))

    assert len(seeds(Split.TRAIN) | seeds(Split.VALIDATION) | seeds(Split.TEST)) == 3000
    assert seeds(Split.TEST) == seeds(Split.TEST, seed=2, generation=5)
    assert seeds(Split.VALIDATION) == seeds(Split.VALIDATION, generation=5)
    assert not seeds(Split.VALIDATION) & seeds(Split.VALIDATION, seed=2)
    for other in (seeds(Split.TRAIN, seed=2), seeds(Split.TRAIN, generation=1), seeds(Split.TRAIN, scenario="xor")):
        assert not seeds(Split.TRAIN) & other
    assert list(episode_seeds(Split.TEST, "pong", 10)) == list(episode_seeds(Split.TEST, "pong", 99)[:10])
