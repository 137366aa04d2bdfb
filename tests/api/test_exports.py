import neuroevo


def test_every_public_name_loads_and_is_documented():
    for name in neuroevo.__all__:
        assert getattr(neuroevo, name).__doc__, name
